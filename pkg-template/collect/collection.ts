// The items and results of one `collect`. The core's `Run` says when to pull an item and whose turn it is.

import type { Client, Run } from '#bindings';
import type { Finished } from '../platform/results.ts';
import { type Listener, listen, unlisten } from '../platform/signals.ts';
import { runTask } from '../platform/task.ts';
import type { ClientOptions, CollectOptions } from '../types/index.d.ts';
import { Backlog } from './backlog.ts';
import { Notifier } from './notifier.ts';
import type { Feed, Intake, Join, Offer } from './shared-list.ts';

/** A transport that answers at once would otherwise keep timers, signals and the garbage collector waiting. */
const STARTS_PER_YIELD = 256;

/** `held` is set for an item of a shared list. */
export type Taken = Finished & { held?: Offer };

export class Collection implements Listener {
  readonly journal: CollectOptions['journal'];
  readonly #clientOptions: () => ClientOptions;
  readonly #shared: CollectOptions;
  readonly #signals: AbortSignal[];
  readonly #run: Run;
  readonly #changed = new Notifier();
  readonly #stop = new AbortController();
  readonly #backlog = new Backlog();
  #feed: Feed | undefined;
  #finished: (Taken | undefined)[] = [];
  #taken = 0;
  #pulling = true;
  #sourceFailure: { error: unknown } | undefined;
  #fatal: { error: unknown } | undefined;

  constructor(client: Client, clientOptions: () => ClientOptions, options: CollectOptions, isShared: boolean) {
    this.#run = client.collect(options, isShared);
    const {
      journal,
      signal,
      concurrency: _concurrency,
      maxPending: _maxPending,
      refresh: _refresh,
      ...shared
    } = options;
    this.journal = journal;
    this.#clientOptions = clientOptions;
    this.#shared = shared;
    this.#signals = [signal, shared.retry?.signal, clientOptions().signal].filter((signal) => signal != null);
  }

  begin(items: Iterable<unknown>, join: Join | undefined): void {
    for (const signal of this.#signals) listen(signal, this);
    if (this.#stop.signal.aborted) return;
    if (join) this.#feed = join(this.#intake());
    else void this.#pull(items);
    void this.#dispatch();
  }

  abort(error: unknown): void {
    if (!this.#stop.signal.aborted) this.#fatal = { error };
    this.close(error);
  }

  /** Cancels what is in flight, and gives no more results. */
  close(reason?: unknown): void {
    this.#stop.abort(reason);
    this.#changed.notify();
  }

  /** The next result, or `undefined` after the last. */
  async take(): Promise<Taken | undefined> {
    for (;;) {
      if (this.#fatal) throw this.#fatal.error;
      if (this.#stop.signal.aborted) return undefined;
      const next = this.#finished[this.#taken];
      if (next) {
        this.#finished[this.#taken] = undefined;
        // Dropping the taken half at a time keeps the cost per result constant.
        if (++this.#taken * 2 >= this.#finished.length) {
          this.#finished = this.#finished.slice(this.#taken);
          this.#taken = 0;
        }
        return next;
      }
      if (!this.#pulling && this.#run.isEmpty()) {
        if (this.#sourceFailure) throw this.#sourceFailure.error;
        return undefined;
      }
      await this.#changed.wait();
    }
  }

  /** The consumer is done with a result. */
  settle(taken: Taken): void {
    this.#release(taken.bytes);
    if (taken.held) this.#feed?.settle(taken.held, taken);
  }

  /** `unsettled` is the result that the consumer had when it left. */
  async end(unsettled: Taken | undefined): Promise<void> {
    for (const signal of this.#signals) unlisten(signal, this);
    this.close();
    if (this.#feed) {
      await this.#feed.leave(unsettled?.held);
      this.#run.lendStore(undefined);
    }
    this.#run.free();
  }

  /** Gives back the room that one result took. */
  #release(bytes = 0): void {
    this.#run.addUntakenBytes(-bytes);
    this.#run.release();
    this.#changed.notify();
  }

  #intake(): Intake {
    const [run, stop] = [this.#run, this.#stop.signal];
    return {
      isPatient: run.isPatient(this.#shared, this.#clientOptions()),
      begin: (store) => run.lendStore(store),
      room: () => (stop.aborted ? 0 : run.room()),
      isHungry: () => !stop.aborted && run.isHungry(),
      offer: (held) => {
        run.add(this.#backlog.nextNumber, held.item, !held.isListed, this.#shared, this.#clientOptions());
        this.#backlog.push(held, false);
        this.#changed.notify();
      },
      end: () => {
        this.#pulling = false;
        this.#changed.notify();
      },
      abort: (error) => this.abort(error),
    };
  }

  async #pull(items: Iterable<unknown>): Promise<void> {
    const stop = this.#stop.signal;
    try {
      // An array is in memory already, so its hosts can take turns among all of its items.
      if (Array.isArray(items)) for (const item of items) this.#add(item, false);
      else {
        for await (const item of items) {
          if (stop.aborted) break;
          this.#add(item, false);
          while (!stop.aborted && !this.#run.wantsItem()) await this.#changed.wait();
          if (stop.aborted) break;
        }
      }
    } catch (error) {
      this.#sourceFailure = { error };
    }
    this.#pulling = false;
    this.#changed.notify();
  }

  #add(item: unknown, isAdded: boolean): void {
    if (!this.#run.add(this.#backlog.nextNumber, item, isAdded, this.#shared, this.#clientOptions())) return;
    this.#backlog.push(item, isAdded);
    this.#changed.notify();
  }

  async #dispatch(): Promise<void> {
    for (let starts = 0; !this.#stop.signal.aborted; ) {
      const number = this.#run.nextItem();
      if (number === undefined) await this.#changed.wait();
      else {
        this.#start(number);
        if (++starts % STARTS_PER_YIELD === 0) await new Promise((resolve) => setTimeout(resolve, 0));
      }
    }
  }

  #start(number: number): void {
    const waiting = this.#backlog.take(number);
    const held = this.#feed && (waiting as Offer);
    const item = held ? held.item : waiting;
    if (held) this.#feed?.noteStart(held);
    runTask<Finished>((task) => {
      task.listen(this.#stop.signal);
      return this.#run.start(task, item, this.#shared, this.#clientOptions(), this.#changed.notify, held?.refusal);
    }).then(
      (finished) => {
        if (this.#stop.signal.aborted) return;
        if (finished.result) finished.result.item = item;
        if (held) return this.#finishShared(held, finished);
        for (const added of finished.added ?? []) this.#add(added, true);
        return finished.result || finished.record ? this.#offerResult(finished) : this.#release();
      },
      (error: unknown) => this.abort(error),
    );
  }

  async #finishShared(held: Offer, finished: Finished): Promise<void> {
    const isKeptBack = await this.#feed?.keepsBack(held, finished);
    if (this.#stop.signal.aborted) return;
    if (isKeptBack) this.#release();
    else this.#offerResult(Object.assign(finished, { held }));
  }

  #offerResult(taken: Taken): void {
    this.#run.addUntakenBytes(taken.bytes);
    this.#finished.push(taken);
    this.#changed.notify();
  }
}
