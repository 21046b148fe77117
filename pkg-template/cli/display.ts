// Progress that is redrawn in place on a terminal, below the log's messages.

import { lazyImport } from '../node/lazy-import.ts';
import type { Log } from './terminal.ts';

const REDRAW_MS = 250;
const BAR_WIDTH = 20;

export interface Frame {
  /** How much is done, from 0 to 1, if that is known. */
  share: number | undefined;
  lines: string[];
}

export function canRedraw(): boolean {
  return process.stderr.isTTY && process.env.TERM !== 'dumb';
}

/** Gives the function that ends the display. */
export async function showLive(log: Log, read: () => Frame): Promise<() => void> {
  const { createLogUpdate } = await lazyImport(() => import('log-update'));
  // A hidden cursor would stay hidden after SIGKILL.
  const display = createLogUpdate(process.stderr, { showCursor: true });
  let frame = '';
  const draw = (): void => {
    const { share, lines } = read();
    const filled = Math.floor(Math.min(share ?? 0, 1) * BAR_WIDTH);
    const bar = share === undefined ? '' : `${'█'.repeat(filled).padEnd(BAR_WIDTH, '░')} `;
    frame = bar + lines.join('\n');
    display(frame);
  };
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

/** How fast a total grows. */
export class RecentRate {
  readonly #windowMs: number;
  readonly #samples = [{ at: performance.now(), total: 0 }];

  constructor(windowMs: number) {
    this.#windowMs = windowMs;
  }

  perSecond(total: number, at = performance.now(), windowMs = this.#windowMs): number {
    this.#samples.push({ at, total });
    while (at - (this.#samples[1]?.at ?? at) > windowMs) this.#samples.shift();
    const [oldest = { at, total }] = this.#samples;
    return ((total - oldest.total) * 1000) / Math.max(1, at - oldest.at);
  }
}
