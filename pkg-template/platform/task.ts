// The JavaScript half of one call: the loop that polls its Rust future, and the events that the future waits for.
//
// Every wait is a promise of the task's own, and only `runTask` polls. So a call keeps its async context (and, in a
// Worker, its request) whoever wakes it.

import { pollTask } from '#bindings';
import { inBatch } from './batching.ts';
import { type Owner, releaseBody } from './bodies.ts';
import { type Listener, listen, unlisten } from './signals.ts';

// The same bits as in src/js/task.rs.
const FULFILLED = 1;
const REJECTED = 2;
const TIMER = 4;
const ABORTED = 8;
const WOKEN = 16;

/** A wake-up from another of a Worker's requests takes a moment to arrive. */
const WAKE_DELIVERY_MS = 10_000;

/** `spawn` starts a future in the core, and gives its id. */
export async function runTask<T>(spawn: (task: Task) => number): Promise<T> {
  const task = new Task();
  try {
    const id = spawn(task);
    for (;;) {
      const result = pollTask(id, task);
      if (result !== task) return result;
      await task.resumed();
    }
  } finally {
    for (const signal of task.signals) unlisten(signal, task);
  }
}

/** Runs a future of the core's own, which nobody awaits. */
export function runDetached(job: { start(task: Task): number }): void {
  runTask((task) => job.start(task)).catch(() => {});
}

export class Task implements Listener, Owner {
  readonly signals: AbortSignal[] = [];
  request: unknown;
  aborted = false;
  abortReason: unknown;
  /** What the watched work settled with. */
  #result: unknown;
  #watching = 0;
  #events = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #onEvent: (() => void) | undefined;
  #onResume: (() => void) | undefined;

  listen(signal: AbortSignal): void {
    listen(signal, this);
    this.signals.push(signal);
  }

  abort(reason: unknown): void {
    if (this.aborted) return;
    this.aborted = true;
    this.abortReason = reason;
    this.#raise(ABORTED);
  }

  wake(): void {
    this.#raise(WOKEN);
  }

  /** Raises an event when `work` settles, unless the task has moved on by then. */
  watch(work: unknown, givesResponse: boolean): void {
    const watch = ++this.#watching;
    const settle = (event: number, result: unknown): void => {
      if (watch === this.#watching) {
        this.#result = result;
        this.#raise(event);
      } else if (givesResponse) releaseLate(event, result);
    };
    Promise.resolve(work).then(
      (value) => (givesResponse ? inBatch(value, () => settle(FULFILLED, value)) : settle(FULFILLED, value)),
      (error) => settle(REJECTED, error),
    );
  }

  /** Gives the work's result, if it has one, and stops watching it. */
  unwatch(): unknown {
    const result = this.#result;
    this.#result = undefined;
    this.#watching++;
    return result;
  }

  /** Resolves at the next event, and at the latest after `ms`. */
  nextEvent(ms: number): Promise<void> {
    this.#timer = setTimeout(() => {
      // With no timer, a Worker's request that awaits a wake-up is killed as hung.
      if (this.#events !== 0) this.#timer = setTimeout(() => {}, WAKE_DELIVERY_MS);
      this.#raise(TIMER);
    }, ms);
    return new Promise((resolve) => {
      this.#onEvent = resolve;
      if (this.#events !== 0) resolve();
    });
  }

  takeEvents(): number {
    clearTimeout(this.#timer);
    const events = this.#events;
    this.#events = 0;
    this.#timer = this.#onEvent = undefined;
    return events;
  }

  /** Resolves when the future's waker calls `resume`. */
  resumed(): Promise<void> {
    return new Promise((resolve) => {
      this.#onResume = resolve;
    });
  }

  resume(): void {
    this.#onResume?.();
  }

  #raise(event: number): void {
    this.#events |= event;
    this.#onEvent?.();
  }
}

function releaseLate(event: number, result: unknown): void {
  void releaseBody(event === FULFILLED ? result : (result as { response?: unknown } | null)?.response);
}
