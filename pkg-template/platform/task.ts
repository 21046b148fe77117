// The JavaScript half of one call: its promise, and the events that its Rust future waits for.
//
// Every wait is a promise of the task's own, and the future is polled only from that promise's callback. So a call
// keeps its async context (and, in a Worker, its request) whoever wakes it.

import { resumeTask } from '#bindings';
import { releaseBody } from './bodies.ts';
import { type Listener, listen, unlisten } from './signals.ts';

// The same bits as in src/js/task.rs.
const FULFILLED = 1;
const REJECTED = 2;
const TIMER = 4;
const ABORTED = 8;
const NUDGED = 16;

const RING_DELIVERY_MS = 10_000;

export function startTask<T>(start: (task: Task) => void): Promise<T> {
  return new Promise((resolve, reject) => start(new Task(resolve as (value: unknown) => void, reject)));
}

export class Task implements Listener {
  readonly signals: AbortSignal[] = [];
  /** A Request passes an abort on to its own signal only while something holds it. */
  request: unknown;
  aborted = false;
  abortReason: unknown;
  /** What the watched work settled with. */
  #result: unknown;
  #watching = 0;
  #events = 0;
  #ring: (() => void) | undefined;
  readonly #resolve: (value: unknown) => void;
  readonly #reject: (error: unknown) => void;

  constructor(resolve: (value: unknown) => void, reject: (error: unknown) => void) {
    this.#resolve = resolve;
    this.#reject = reject;
  }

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

  nudge(): void {
    this.#raise(NUDGED);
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
      (value) => settle(FULFILLED, value),
      (error) => settle(REJECTED, error),
    );
  }

  /** Gives the work's result, if it has one, and stops watching it. */
  takeResult(): unknown {
    const result = this.#result;
    this.#result = undefined;
    this.#watching++;
    return result;
  }

  wait(id: number, ms: number): void {
    let timer = setTimeout(() => {
      // A ring from another of a Worker's requests takes a moment to arrive. With no timer, this one is killed as hung.
      if (this.#events !== 0) timer = setTimeout(() => {}, RING_DELIVERY_MS);
      this.#raise(TIMER);
    }, ms);
    new Promise<void>((ring) => {
      this.#ring = ring;
      if (this.#events !== 0) ring();
    }).then(() => {
      clearTimeout(timer);
      const events = this.#events;
      this.#events = 0;
      this.#ring = undefined;
      resumeTask(id, events);
    });
  }

  finish(ok: boolean, result: unknown): void {
    for (const signal of this.signals) unlisten(signal, this);
    (ok ? this.#resolve : this.#reject)(result);
  }

  #raise(event: number): void {
    this.#events |= event;
    this.#ring?.();
  }
}

function releaseLate(event: number, result: unknown): void {
  void releaseBody(event === FULFILLED ? result : (result as { response?: unknown } | null)?.response);
}
