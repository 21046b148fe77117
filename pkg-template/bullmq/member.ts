// One `collect` at work on a shared list: getting BullMQ's jobs, and exchanging results for items.

import { randomUUID } from 'node:crypto';
import { fateOf, Polling, putBackMs } from '#bindings';
import { Notifier } from '../collect/notifier.ts';
import type { Feed, Intake } from '../collect/shared-list.ts';
import type { Finished } from '../platform/results.ts';
import type { AddedItem } from '../types/index.d.ts';
import { newerVersion, PARTING_MS, within } from './connection.ts';
import { type Entry, entryOf } from './entries.ts';
import { type Held, Lease } from './lease.ts';
import { type CrawlLimits, foreignQueue, type LeaseAnswer, type Ledger } from './ledger.ts';
import type { Job, Worker } from './library.ts';
import { VERSION } from './script.ts';

/** What a crawl makes of a page, beyond its outcome. */
export interface Amendment {
  added: Entry[];
  /** Whether it is done without counting as a page, as a redirect or a forbidden link is. */
  isUncounted: boolean;
}

export interface Settings {
  name: string;
  /** BullMQ's options for a worker. */
  lockDuration: number;
  stalledInterval: number;
  /** Only a crawl uses the next three fields. The member copies `limitMet` from Redis's replies. */
  amendments: WeakMap<object, Amendment>;
  limits?: CrawlLimits;
  limitMet?: keyof CrawlLimits | undefined;
}

export const RENEWALS_PER_LOCK = 4;
/** A site's pages link to the same URLs again and again, so this many are remembered and sent only once. */
const MOST_REMEMBERED = 100_000;
/** The member wakes at least this often, since nothing tells it when a silent host has freed room in the collection. */
const LONGEST_SLEEP_MS = 250;

export class Member implements Feed<Held> {
  readonly #intake: Intake<Held>;
  readonly #settings: Settings;
  readonly #token = randomUUID();
  readonly #polling = new Polling();
  /** By job. */
  readonly #leases = new Map<string, Lease>();
  readonly #remembered = new Set<string>();
  readonly #woken = new Notifier();
  readonly #ended: Promise<void>;
  #ledger!: Ledger;
  #worker: Worker | undefined;
  #renewal: NodeJS.Timeout | undefined;
  #added: Entry[] = [];
  /** Told when the results that have been settled so far are stored. */
  #stored = new Notifier();
  #alarm: { at: number; timer: NodeJS.Timeout } | undefined;
  #leaving: { interrupted: string | undefined } | undefined;

  constructor(opening: Promise<Ledger>, intake: Intake<Held>, settings: Settings) {
    this.#intake = intake;
    this.#settings = settings;
    this.#ended = this.#work(opening).then(
      () => intake.end(),
      (error: unknown) => intake.abort(error),
    );
  }

  noteStart({ lease }: Held): void {
    lease.stock.noteStart(performance.now());
    this.#wakeFor(lease);
  }

  async keepsBack(held: Held, finished: Finished): Promise<boolean> {
    const isDeferred = finished.result?.outcome.reason === 'deferred';
    if (isDeferred || held.refusal) this.#settle(held, finished);
    // The failure is stored before it is yielded. If the result kills this worker too, the item is not handed out again.
    if (held.refusal) await Promise.race([this.#stored.wait(), this.#ended]);
    return isDeferred;
  }

  settle(held: Held, finished: Finished): void {
    if (!held.refusal) this.#settle(held, finished);
  }

  async leave(interrupted?: Held): Promise<void> {
    this.#leaving ??= { interrupted: interrupted?.json };
    this.#woken.notify();
    // If Redis is away, the items come back to the list when their jobs stall.
    await within(PARTING_MS, this.#ended).catch(() => {});
    clearInterval(this.#renewal);
    await within(PARTING_MS, this.#worker?.close(true) ?? Promise.resolve()).catch(() => {});
  }

  #settle({ lease, json, item }: Held, { result, record, added = [] }: Finished): void {
    const outcome = result?.outcome;
    const amendment = this.#settings.amendments.get(item as object);
    for (const entry of amendment?.added ?? (added as AddedItem[]).map(entryOf)) this.#add(entry);
    // A success is told apart here, which spares the core from reading nearly every outcome back.
    const fate = outcome?.reason === 'ok' && record ? 'done' : fateOf(outcome, !record);
    if (amendment?.isUncounted) lease.settle([json, 'uncounted']);
    else if (fate === 'deferred') lease.settle([json, fate, Math.max(0, (outcome?.nextEligibleAt ?? 0) - Date.now())]);
    else lease.settle(fate === 'done' ? [json, fate] : [json, fate, JSON.stringify(outcome)]);
    this.#wakeFor(lease);
  }

  #add(entry: Entry): void {
    const key = `${entry[0]} ${entry[3]}`;
    if (this.#remembered.size >= MOST_REMEMBERED) this.#remembered.clear();
    if (!this.#remembered.has(key)) this.#added.push(entry);
    this.#remembered.add(key);
  }

  async #work(opening: Promise<Ledger>): Promise<void> {
    this.#ledger = await opening;
    if (this.#leaving) return;
    const { lockDuration, stalledInterval } = this.#settings;
    // The script counts stalls for each item, so that one bad item does not fail the others of its job.
    const worker = this.#ledger.newWorker({ lockDuration, stalledInterval, maxStalledCount: Number.MAX_SAFE_INTEGER });
    this.#worker = worker;
    this.#renewal = setInterval(() => this.#renewLocks(worker), lockDuration / RENEWALS_PER_LOCK);
    await worker.startStalledCheckTimer();
    if (!this.#leaving) this.#intake.begin(this.#ledger.newStore());
    while (!this.#leaving) {
      const hasLooked = this.#pollAt() <= performance.now();
      if (hasLooked) await this.#look(worker);
      if ((hasLooked || this.#reportAt() <= performance.now()) && (await this.#exchange())) return;
      await this.#sleep();
    }
    await this.#exchange();
  }

  #pollAt(): number {
    return this.#polling.dueAt(this.#leases.size, this.#intake.room(), this.#intake.isHungry());
  }

  #reportAt(): number {
    const [room, now] = [this.#intake.room(), performance.now()];
    return [...this.#leases.values()].reduce((at, { stock }) => Math.min(at, stock.dueAt(room, now)), Infinity);
  }

  async #sleep(): Promise<void> {
    if (this.#leaving) return;
    this.#wakeBy(Math.min(this.#pollAt(), this.#reportAt(), performance.now() + LONGEST_SLEEP_MS));
    await this.#woken.wait();
    clearTimeout(this.#alarm?.timer);
    this.#alarm = undefined;
  }

  #wakeFor(lease: Lease): void {
    if (this.#alarm) this.#wakeBy(lease.stock.dueAt(this.#intake.room(), performance.now()));
  }

  /** Even what is due at once waits for a timer, so that the results of one turn of the event loop go together. */
  #wakeBy(time: number): void {
    const at = Math.max(time, performance.now());
    if (this.#alarm && this.#alarm.at <= at) return;
    clearTimeout(this.#alarm?.timer);
    this.#alarm = { at, timer: setTimeout(this.#woken.notify, Math.ceil(at - performance.now())) };
  }

  async #look(worker: Worker): Promise<void> {
    const next = (): Promise<Job | undefined> => worker.getNextJob(this.#token, { block: false });
    const asked = Array.from({ length: this.#polling.jobsToAskFor() }, () => this.#ledger.patiently(next));
    const jobs = (await Promise.all(asked)).filter((job) => job !== undefined);
    this.#polling.noteLook(jobs.length, performance.now());
    for (const job of jobs) {
      if (job.data?.version !== VERSION || typeof job.data.lane !== 'string') {
        await Promise.all(jobs.map((each) => each.moveToWait(this.#token)));
        throw job.data?.version > VERSION && job.data.lane ? newerVersion() : foreignQueue(this.#settings.name);
      }
    }
    for (const job of jobs) this.#hold(job);
  }

  #hold(job: Job): void {
    const own = this.#leases.get(job.id);
    // It has stalled while this process stood still, and has come back here.
    if (own) return void Object.assign(own, { job });
    const lease = new Lease(job);
    const isAlike = (other: Lease): boolean => other.lane === lease.lane || (other.isSuspect && lease.isSuspect);
    const rival = [...this.#leases.values()].find(isAlike);
    lease.isSpare = rival !== undefined;
    rival?.stock.noteRefill(0, false);
    this.#leases.set(job.id, lease);
  }

  /** True if the whole list is at its end. */
  async #exchange(): Promise<boolean> {
    const [leaving, items, stored] = [this.#leaving, this.#added, this.#stored];
    [this.#added, this.#stored] = [[], new Notifier()];
    let room = leaving ? 0 : this.#intake.room();
    const leases = [...this.#leases.values()].filter((lease) => leaving || lease.hasNews(room));
    const reports = leases.map((lease) => {
      const report = lease.report(room, leaving !== undefined);
      room -= report.wanted;
      return report;
    });
    const { limits } = this.#settings;
    const request = { token: this.#token, leases: reports, items, isPatient: this.#intake.isPatient, limits };
    const reply = await this.#ledger.sync({ ...request, interrupted: leaving?.interrupted });
    this.#settings.limitMet = reply.limitMet;
    stored.notify();
    await Promise.all(leases.map((lease, index) => this.#obey(lease, reply.leases[index] as LeaseAnswer)));
    return reply.isOver && this.#leases.size === 0;
  }

  async #obey(lease: Lease, answer: LeaseAnswer): Promise<void> {
    const { job } = lease;
    if (answer.state === 'held') {
      for (const held of lease.take(answer)) if (!this.#leaving) this.#intake.offer(held);
      return;
    }
    this.#leases.delete(job.id);
    if (!lease.isSpare) this.#polling.noteChange();
    // A job that cannot be moved stalls, and its next holder does the same with it.
    if (answer.state === 'ended') await job.moveToCompleted(null, this.#token, false).catch(() => {});
    if (answer.state !== 'put-back') return;
    const ms = answer.closedMs || putBackMs(job.attemptsStarted - 1, this.#leases.size);
    await job.moveToDelayed(Date.now() + ms, this.#token).catch(() => {});
  }

  #renewLocks(worker: Worker): void {
    const ids = [...this.#leases.keys()];
    const tokens = ids.map(() => this.#token);
    if (ids.length > 0) worker.extendJobLocks(ids, tokens, this.#settings.lockDuration).catch(() => {});
  }
}
