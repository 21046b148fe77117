// One BullMQ job that a worker holds, and the items that it has taken from that job's lane.

import { Stock } from '#bindings';
import type { Offer } from '../collect/shared-list.ts';
import type { LeaseAnswer, LeaseReport, Settlement } from './ledger.ts';
import type { Job } from './library.ts';
import { MOST_STRIKES } from './script.ts';

export interface Held extends Offer {
  lease: Lease;
  json: string;
}

export class Lease {
  job: Job;
  readonly lane: string;
  readonly isSuspect: boolean;
  readonly stock: Stock;
  /** Whether the worker has the job only to put it back, since it is at work on that lane already. */
  isSpare = false;
  #isNew = true;
  /** An item stays here until the list has heard of its result. */
  readonly #held = new Set<string>();
  #results: Settlement[] = [];

  constructor(job: Job) {
    this.job = job;
    this.lane = job.data.lane;
    this.isSuspect = this.lane.startsWith('suspect ');
    this.stock = new Stock(this.isSuspect);
  }

  settle(settlement: Settlement): void {
    this.#results.push(settlement);
    this.stock.noteResult(settlement[1] === 'deferred', performance.now());
  }

  /** Whether it is worth a place in an exchange that is being made anyway. */
  hasNews(room: number): boolean {
    const now = performance.now();
    return this.#results.length > 0 || this.stock.dueAt(room, now) <= now;
  }

  report(room: number, isLeaving: boolean): LeaseReport {
    const [results, isNew] = [this.#results, this.#isNew];
    [this.#results, this.#isNew] = [[], false];
    for (const [json] of results) this.#held.delete(json);
    this.stock.noteReport();
    const wanted = isLeaving || this.isSpare ? 0 : this.stock.wanted(room, performance.now());
    const { job, lane, stock } = this;
    return {
      job: job.id,
      lane,
      isNew,
      isLeaving,
      closesLane: stock.closesLane(),
      results,
      holding: this.#held.size,
      wanted,
    };
  }

  /** Gives the items that are new to it. */
  take({ entries, isLaneEmpty, isListed, strikes }: LeaseAnswer & { state: 'held' }): Held[] {
    const fresh = entries.filter((json) => !this.#held.has(json));
    this.stock.noteRefill(fresh.length, isLaneEmpty);
    const refusal =
      this.isSuspect && strikes >= MOST_STRIKES
        ? Object.assign(new Error(`not sent again, because ${strikes} workers ended while they had it`), {
            code: 'ERR_ENDS_WORKERS',
          })
        : undefined;
    return fresh.map((json) => {
      this.#held.add(json);
      return { lease: this, json, item: JSON.parse(json), isListed, refusal };
    });
  }
}
