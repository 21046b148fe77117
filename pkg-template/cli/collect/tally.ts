import type { Outcome } from 'forbear';

export interface HostTally {
  attempts: number;
  results: number;
  failed: number;
}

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
  /** When the last of those may be requested. */
  repairableAt = 0;
  /** Lines that only repeat an earlier one. */
  repeats = 0;

  add(outcome: Outcome): void {
    const isOk = outcome.reason === 'ok';
    if (isOk) this.results++;
    else this.#addFailure(outcome);
    if (outcome.url === null) return;
    const { origin } = new URL(outcome.url);
    const host = this.hosts.get(origin) ?? { attempts: 0, results: 0, failed: 0 };
    this.hosts.set(origin, host);
    host.attempts += outcome.attempts;
    host[isOk ? 'results' : 'failed']++;
  }

  addSkippedFailure(outcome: Outcome): void {
    this.goneEarlier++;
    this.add({ ...outcome, attempts: 0 });
  }

  #addFailure({ reason, category, nextEligibleAt }: Outcome): void {
    this.failed++;
    if (nextEligibleAt !== null) {
      this.repairable++;
      this.repairableAt = Math.max(this.repairableAt, nextEligibleAt);
    } else if (category === 'not-found') this.gone++;
    else if (reason === 'not-repeatable' || reason === 'budget-exhausted') this.unrepeatable++;
  }
}
