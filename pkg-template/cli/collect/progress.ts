// Progress on stderr: redrawn in place on a terminal, and a plain line now and then elsewhere.

import type { Client, HostStats, WaitCause } from 'forbear';
import { canRedraw, type Frame, RecentRate, showLive } from '../display.ts';
import type { Log } from '../terminal.ts';
import { duration, grouped, LOCAL_TROUBLE } from '../wording.ts';
import type { Job } from './job.ts';
import type { Tally } from './tally.ts';

const PLAIN_LINE_MS = 5000;
/** The rate is that of about this much recent time. */
const RATE_WINDOW_MS = 20_000;
/** The time that is left is judged over at least this many times the longest wait. */
const GAPS_IN_WINDOW = 3;
const MOST_HOSTS_SHOWN = 3;

/** What holds a host's next request, in words. The first are of most interest. */
const LIMITS: Record<Exclude<WaitCause, 'local'>, (host: HostStats) => string> = {
  blocked: () => 'has blocked us',
  outage: () => 'is down',
  pause: ({ pausedUntil }) => `is paused for ${duration(Math.max(0, (pausedUntil ?? 0) - Date.now()))}`,
  quota: () => 'has a spent quota',
  robots: () => 'is held by its Crawl-delay',
  rate: (host) => `is paced${atRate(host)}`,
  concurrency: ({ concurrency }) => `takes ${concurrency} at a time`,
  backoff: () => 'is being retried',
};

/** Gives the function that ends the display. */
export async function showProgress(client: Client, job: Job, tally: Tally, log: Log): Promise<() => void> {
  if (log.isSilent) return () => {};
  const meter = new Meter(client, job, tally);
  if (canRedraw()) return showLive(log, () => meter.read());
  const timer = setInterval(() => log.note(meter.read().lines.join('; ')), PLAIN_LINE_MS);
  return () => clearInterval(timer);
}

class Meter {
  readonly #client: Client;
  readonly #job: Job;
  readonly #tally: Tally;
  readonly #rate = new RecentRate(RATE_WINDOW_MS);
  readonly #usualRate = new RecentRate(RATE_WINDOW_MS);

  constructor(client: Client, job: Job, tally: Tally) {
    this.#client = client;
    this.#job = job;
    this.#tally = tally;
  }

  read(): Frame {
    const { results, failed, repeats, redirects, forbiddenLinks } = this.#tally;
    const { skipped, unchanged, hosts } = this.#client.stats();
    const { length } = this.#job;
    const answered = results + failed + unchanged + redirects;
    const done = answered + skipped + forbiddenLinks;
    const total = length && Math.max(done, length.entries - repeats);
    // Skipped items take no time, and would promise too early an end.
    const rate = this.#rate.perSecond(answered);
    const parts = [
      `${grouped(done)}${total ? ` of ${length.isExact ? '' : '~'}${grouped(total)}` : ''} done`,
      `${grouped(failed)} failed`,
      `${rate.toFixed(rate < 10 ? 1 : 0)}/s`,
    ];
    // One long wait says nothing of the rest of the run, so it is left out. Waits that recur are not.
    const gapMs = this.#tally.longestGapMs;
    const usualRate = this.#usualRate.perSecond(
      answered,
      performance.now() - gapMs,
      Math.max(RATE_WINDOW_MS, GAPS_IN_WINDOW * gapMs),
    );
    const pausedUntil = Object.values(hosts).reduce((last, host) => Math.max(last, host.pausedUntil ?? 0), Date.now());
    const leftMs = total ? (1000 * (total - done)) / usualRate + pausedUntil - Date.now() : Infinity;
    if (Number.isFinite(leftMs)) parts.push(`${duration(Math.ceil(leftMs / 1000) * 1000)} left`);
    return { share: total ? done / total : undefined, lines: [parts.join(', '), ...limitLines(hosts)] };
  }
}

export function limitLines(hosts: Record<string, HostStats>): string[] {
  const entries = Object.entries(hosts);
  if (entries.some(([, host]) => host.limitedBy === 'local')) return [LOCAL_TROUBLE];
  const limited = Object.entries(LIMITS).flatMap(([cause, words]) =>
    entries.filter(([, host]) => host.limitedBy === cause).map(([key, host]) => `${key} ${words(host)}`),
  );
  const more = limited.length > MOST_HOSTS_SHOWN ? `, and ${grouped(limited.length - MOST_HOSTS_SHOWN)} more` : '';
  return limited.length > 0 ? [limited.slice(0, MOST_HOSTS_SHOWN).join(', ') + more] : [];
}

/** Nothing for a host that has no steady rate at present. */
export function atRate({ requestsPerSecond }: HostStats): string {
  return requestsPerSecond < Infinity ? ` at ${Number(requestsPerSecond.toPrecision(3))}/s` : '';
}
