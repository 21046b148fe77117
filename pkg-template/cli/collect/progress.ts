// Progress on stderr: redrawn in place on a terminal, and a plain line now and then elsewhere.

import type { Client } from 'forbear';
import type { List } from '../list/index.ts';
import type { Log } from '../terminal.ts';
import { duration, grouped } from '../wording.ts';
import type { Tally } from './tally.ts';

const REDRAW_MS = 250;
const PLAIN_LINE_MS = 5000;
/** The rate is that of about this much recent time. */
const RATE_WINDOW_MS = 20_000;
const BAR_WIDTH = 20;
const MOST_PAUSED_SHOWN = 3;

/** Gives the function that ends the display. */
export async function showProgress(client: Client, list: List, tally: Tally, log: Log): Promise<() => void> {
  if (log.isSilent) return () => {};
  const meter = new Meter(client, list, tally);
  if (!process.stderr.isTTY || process.env.TERM === 'dumb') {
    const timer = setInterval(() => log.note(meter.read().lines.join('; ')), PLAIN_LINE_MS);
    return () => clearInterval(timer);
  }

  const { createLogUpdate } = await import('log-update');
  // A hidden cursor would stay hidden after SIGKILL.
  const display = createLogUpdate(process.stderr, { showCursor: true });
  const draw = (): void => {
    const { share, lines } = meter.read();
    const filled = Math.floor((share ?? 0) * BAR_WIDTH);
    const bar = share === undefined ? '' : `${'█'.repeat(filled).padEnd(BAR_WIDTH, '░')} `;
    frame = bar + lines.join('\n');
    display(frame);
  };
  let frame = '';
  const timer = setInterval(draw, REDRAW_MS);
  const { print } = log;
  log.print = (text) => {
    display.clear();
    print(text);
    if (frame) display(frame);
  };
  return () => {
    clearInterval(timer);
    display.clear();
    log.print = print;
  };
}

class Meter {
  readonly #client: Client;
  readonly #list: List;
  readonly #tally: Tally;
  readonly #samples = [{ at: performance.now(), finished: 0 }];

  constructor(client: Client, list: List, tally: Tally) {
    this.#client = client;
    this.#list = list;
    this.#tally = tally;
  }

  read(): { share: number | undefined; lines: string[] } {
    const { results, failed, repeats } = this.#tally;
    const { skipped, hosts } = this.#client.stats();
    const { length } = this.#list;
    const done = results + failed + skipped;
    const total = length && Math.max(done, length.entries - repeats);
    const rate = this.#rate(results + failed);
    const parts = [
      `${grouped(done)}${total ? ` of ${length.isExact ? '' : '~'}${grouped(total)}` : ''} done`,
      `${grouped(failed)} failed`,
      `${rate.toFixed(rate < 10 ? 1 : 0)}/s`,
    ];
    if (total && rate > 0) parts.push(`${duration(Math.ceil((total - done) / rate) * 1000)} left`);

    const paused = Object.entries(hosts).flatMap(([host, { pausedUntil }]) =>
      pausedUntil && pausedUntil > Date.now() ? [`${host} for ${duration(pausedUntil - Date.now())}`] : [],
    );
    const more = paused.length > MOST_PAUSED_SHOWN ? ` and ${paused.length - MOST_PAUSED_SHOWN} more` : '';
    const pauses = paused.length > 0 ? [`paused: ${paused.slice(0, MOST_PAUSED_SHOWN).join(', ')}${more}`] : [];
    return { share: total ? done / total : undefined, lines: [parts.join(', '), ...pauses] };
  }

  /** Items a second. Skipped ones take no time, and would promise too early an end. */
  #rate(finished: number): number {
    const at = performance.now();
    const oldest = this.#samples[0] ?? { at, finished };
    this.#samples.push({ at, finished });
    if (at - oldest.at > RATE_WINDOW_MS) this.#samples.shift();
    return ((finished - oldest.finished) * 1000) / Math.max(1, at - oldest.at);
  }
}
