// The iterator of `collect`. It moves items and results; the core's `Run` says when to pull and whose turn it is.

import { type Client, Run } from '#bindings';
import { requestOf } from './items.ts';
import { type Listener, listen, unlisten } from './platform/signals.ts';
import { startTask } from './platform/task.ts';
import { isObject } from './platform/values.ts';
import type { ClientOptions, CollectOptions, Outcome } from './types/index.d.ts';

interface Finished {
  result: { item: unknown; outcome: Outcome };
  /** False for a result that came out of the journal, or that ended before the journal was asked. */
  isNew: boolean;
}

/** A transport that answers at once would otherwise keep timers, signals and the garbage collector waiting. */
const STARTS_PER_BREATH = 256;

export function collect(
  client: Client,
  clientOptions: () => ClientOptions,
  items: unknown,
  options: unknown = {},
): AsyncGenerator<unknown, void> {
  let collection: Collection | undefined;
  const results = resultsOf(items, () => {
    collection = new Collection(client, clientOptions, options as CollectOptions);
    return collection;
  });
  const finish = results.return.bind(results);
  // A generator's own `return` would wait behind a pending `next`, and so for a request.
  results.return = (value) => {
    collection?.close();
    return finish(value);
  };
  return results;
}

async function* resultsOf(items: unknown, open: () => Collection): AsyncGenerator<unknown, void> {
  if (!isObject(items) || !(Symbol.iterator in items || Symbol.asyncIterator in items)) {
    throw new TypeError('items must be an array, an iterable or an async iterable');
  }
  const collection = open();
  try {
    collection.begin(items as Iterable<unknown>);
    for (let next = await collection.take(); next; next = await collection.take()) {
      const { outcome } = next.result;
      yield next.result;
      // Only a consumer that asks for the next result gets here: `break` and `throw` leave at the yield.
      if (next.isNew && outcome.id !== null) await collection.journal?.set(outcome.id, outcome);
      collection.release();
    }
  } finally {
    collection.end();
  }
}

/** A promise that is replaced each time it resolves. */
class Bell {
  #rung: Promise<void> | undefined;
  #resolve: (() => void) | undefined;

  wait(): Promise<void> {
    this.#rung ??= new Promise((resolve) => {
      this.#resolve = resolve;
    });
    return this.#rung;
  }

  readonly ring = (): void => {
    this.#resolve?.();
    this.#rung = this.#resolve = undefined;
  };
}

class Collection implements Listener {
  readonly journal: CollectOptions['journal'];
  readonly #client: Client;
  readonly #clientOptions: () => ClientOptions;
  readonly #shared: CollectOptions;
  readonly #signals: AbortSignal[];
  readonly #run: Run;
  readonly #changed = new Bell();
  readonly #stop = new AbortController();
  /** Items that the run holds by number until their turn. */
  readonly #backlog: unknown[] = [];
  readonly #freeNumbers: number[] = [];
  #finished: Finished[] = [];
  #taken = 0;
  #pulling = true;
  #sourceFailure: { error: unknown } | undefined;
  #fatal: { error: unknown } | undefined;

  constructor(client: Client, clientOptions: () => ClientOptions, options: CollectOptions) {
    this.#run = new Run(options);
    const { journal, signal, concurrency: _concurrency, maxPending: _maxPending, ...shared } = options;
    this.journal = journal;
    this.#client = client;
    this.#clientOptions = clientOptions;
    this.#shared = shared;
    this.#signals = [signal, shared.retry?.signal, clientOptions().signal].filter((signal) => signal != null);
  }

  begin(items: Iterable<unknown>): void {
    for (const signal of this.#signals) listen(signal, this);
    if (this.#stop.signal.aborted) return;
    void this.#pull(items);
    void this.#dispatch();
  }

  abort(error: unknown): void {
    if (!this.#stop.signal.aborted) this.#fatal = { error };
    this.close(error);
  }

  /** Cancels what is in flight, and gives no more results. */
  close(reason?: unknown): void {
    this.#stop.abort(reason);
    this.#changed.ring();
  }

  /** The next result, or `undefined` after the last. */
  async take(): Promise<Finished | undefined> {
    for (;;) {
      if (this.#fatal) throw this.#fatal.error;
      if (this.#stop.signal.aborted) return undefined;
      const next = this.#finished[this.#taken];
      if (next) {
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

  /** Gives back the room that one result took. */
  release(): void {
    this.#run.release();
    this.#changed.ring();
  }

  end(): void {
    for (const signal of this.#signals) unlisten(signal, this);
    this.close();
    this.#run.free();
  }

  async #pull(items: Iterable<unknown>): Promise<void> {
    const stop = this.#stop.signal;
    try {
      // An array is in memory already, so its hosts can take turns among all of its items.
      if (Array.isArray(items)) for (const item of items) this.#add(item);
      else {
        for await (const item of items) {
          if (stop.aborted) break;
          this.#add(item);
          while (!stop.aborted && !this.#run.wantsItem()) await this.#changed.wait();
          if (stop.aborted) break;
        }
      }
    } catch (error) {
      this.#sourceFailure = { error };
    }
    this.#pulling = false;
    this.#changed.ring();
  }

  #add(item: unknown): void {
    const number = this.#freeNumbers.pop() ?? this.#backlog.length;
    this.#backlog[number] = item;
    this.#run.add(number, this.#clientOptions(), ...requestOf(item, this.#shared));
    this.#changed.ring();
  }

  async #dispatch(): Promise<void> {
    for (let starts = 0; !this.#stop.signal.aborted; ) {
      const number = this.#run.nextItem();
      if (number < 0) await this.#changed.wait();
      else {
        this.#start(number);
        if (++starts % STARTS_PER_BREATH === 0) await new Promise((resolve) => setTimeout(resolve, 0));
      }
    }
  }

  #start(number: number): void {
    const item = this.#backlog[number];
    this.#backlog[number] = undefined;
    this.#freeNumbers.push(number);
    const [input, init] = requestOf(item, this.#shared);
    startTask<Finished | undefined>((task) => {
      task.listen(this.#stop.signal);
      this.#client.collectItem(task, this.#clientOptions(), input, init, this.#run, this.#changed.ring);
    }).then(
      (finished) => {
        if (this.#stop.signal.aborted) return;
        if (!finished) return this.release();
        finished.result.item = item;
        this.#finished.push(finished);
        this.#changed.ring();
      },
      (error: unknown) => this.abort(error),
    );
  }
}
