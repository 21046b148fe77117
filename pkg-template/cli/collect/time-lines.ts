// Where a run's time went, for the hosts that held it longest.

import type { HostStats, WaitCause } from 'forbear';
import { count, duration } from '../wording.ts';
import { atRate } from './progress.ts';

const MOST_HOSTS_SHOWN = 3;
/** A shorter wait is not worth a word. A limit that answers 503 also looks like an outage for such moments. */
const LEAST_SHOWN_MS = 1000;
const LEAST_SHOWN_SHARE = 0.05;
const REFUSALS = [429, 503];

/** Waiting for one of the host's own requests to end is ordinary work, so `concurrency` is left out. */
const WORDS: Partial<Record<WaitCause, (host: HostStats) => string>> = {
  pause: () => 'paused',
  quota: () => 'out of quota',
  rate: (host) => `paced${atRate(host)}`,
  robots: () => 'held by its Crawl-delay',
  outage: () => 'down',
  blocked: () => 'blocking us',
  local: () => "held by this machine's network",
};

export function timeLines(hosts: Record<string, HostStats>): string[] {
  const causes = Object.keys(WORDS) as WaitCause[];
  const heldMs = ({ waitedMs }: HostStats): number => causes.reduce((sum, cause) => sum + waitedMs[cause], 0);
  const longest = Object.entries(hosts).sort(([, one], [, other]) => heldMs(other) - heldMs(one));
  return longest.slice(0, MOST_HOSTS_SHOWN).flatMap(([key, host]) => {
    const leastMs = Math.max(LEAST_SHOWN_MS, LEAST_SHOWN_SHARE * heldMs(host));
    const shown = causes.filter((cause) => host.waitedMs[cause] >= leastMs);
    const waits = shown.map((cause) => `${WORDS[cause]?.(host)} for ${duration(host.waitedMs[cause])}`);
    const refusals = REFUSALS.reduce((sum, status) => sum + (host.statuses[status] ?? 0), 0);
    return waits.length > 0 ? `${key} was ${waits.join(', ')}; ${count(refusals, 'refusal')}` : [];
  });
}
