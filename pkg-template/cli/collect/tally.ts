import type { Outcome } from 'forbear';
import type { ResumeAction } from './rules.ts';

export interface HostTally {
  attempts: number;
  results: number;
  failed: number;
}

const MOST_TARGETS = 1000;

/** What has become of a run's items. */
export class Tally {
  readonly startedAt = performance.now();
  /** By origin. The client's own stats forget idle hosts. */
  readonly hosts = new Map<string, HostTally>();
  results = 0;
  failed = 0;
  /** Of `failed`, those that an earlier run found to be gone for good. */
  goneEarlier = 0;
  /** Of `failed`, those that the server says do not exist. */
  gone = 0;
  /** Of `failed`, those that may have had their effect. */
  unrepeatable = 0;
  /** Of `failed`, those that a later run can fetch. */
  repairable = 0;
  /** Of those, the ones that would have had to wait too long for their hosts. */
  deferred = 0;
  /** When the last of those may be requested. */
  repairableAt = 0;
  /** Lines that only repeat an earlier one. */
  repeats = 0;
  /** Of `failed`, those that robots.txt forbids. */
  forbidden = 0;
  /** In a crawl, links that robots.txt forbids. They are no failures. */
  forbiddenLinks = 0;
  /** In a crawl, URLs that only led to another. */
  redirects = 0;
  /** How many items were redirected, and how many to each URL, without its query. */
  redirected = 0;
  readonly redirectTargets = new Map<string, number>();
  #answeredAt = this.startedAt;
  #longestGapMs = 0;

  /** The longest time in which no item has ended, the present one included. */
  get longestGapMs(): number {
    return Math.max(this.#longestGapMs, performance.now() - this.#answeredAt);
  }

  addRedirect(target: string): void {
    const targets = this.redirectTargets;
    this.redirected++;
    // To make room, targets that were seen only once are dropped. Those that many items share are kept.
    if (targets.size >= MOST_TARGETS) for (const [url, count] of targets) if (count === 1) targets.delete(url);
    if (targets.size < MOST_TARGETS || targets.has(target)) targets.set(target, (targets.get(target) ?? 0) + 1);
  }

  addResult(outcome: Outcome): void {
    this.results++;
    this.#addToHost(outcome, 'results');
  }

  /** It has no result of its own, and its host has served it all the same. */
  addUnchanged(outcome: Outcome): void {
    this.#addToHost(outcome, 'results');
  }

  /** `later` is what a later run would do with a failure that waiting will not help. */
  addFailure(outcome: Outcome, later?: ResumeAction): void {
    this.failed++;
    if (outcome.nextEligibleAt !== null) {
      this.repairable++;
      if (outcome.reason === 'deferred') this.deferred++;
      this.repairableAt = Math.max(this.repairableAt, outcome.nextEligibleAt);
    } else if (outcome.category === 'robots') this.forbidden++;
    else if (later === 'skip') this.gone++;
    else if (later === 'withhold') this.unrepeatable++;
    this.#addToHost(outcome, 'failed');
  }

  addSkippedFailure(outcome: Outcome): void {
    this.goneEarlier++;
    this.addFailure({ ...outcome, attempts: 0 }, 'skip');
  }

  #addToHost({ url, attempts }: Outcome, column: 'results' | 'failed'): void {
    [this.#longestGapMs, this.#answeredAt] = [this.longestGapMs, performance.now()];
    if (url === null) return;
    const { origin } = new URL(url);
    const host = this.hosts.get(origin) ?? { attempts: 0, results: 0, failed: 0 };
    this.hosts.set(origin, host);
    host.attempts += attempts;
    host[column]++;
  }
}
