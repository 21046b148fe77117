// A body that outlives its attempt: releasing it, or keeping it under the deadline.
//
// `AbortSignal.any` with `AbortSignal.timeout` would be shorter, but on Node 20 the pair loses the timeout to garbage
// collection, and fake timers miss it.

import { isolatesRequests } from '#module';
import { tokenOf } from './body-token.ts';
import { type Listener, listen, unlisten } from './signals.ts';
import { isObject } from './values.ts';

/** The call that a body came from. */
export interface Owner {
  signals: AbortSignal[];
  /** A Request passes an abort on to its own signal only while something holds it. */
  request: unknown;
}

/** A web stream or a Node stream. */
interface Body {
  cancel?(): unknown;
  destroy?(): unknown;
  on?(event: string, listener: () => void): unknown;
}

/** What a client adds to a body's time limit. */
export interface BodyLimit {
  /** The option that would give the body longer. */
  option: string;
  /** Asked when the time is up. `Infinity` ends the guard. */
  moreMs?(): number;
}

/** A longer `setTimeout` fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const TIMED_OUT = 'The operation was aborted due to timeout';

/** Keeps the caller's signals and a time limit on a body that the caller is about to read. */
export function guardResponse(
  task: Owner,
  response: unknown,
  controller: AbortController,
  ms: number,
  limit?: BodyLimit,
): { end(): void } | undefined {
  const body = bodyOf(response);
  return body && new BodyGuard(task, body, controller, ms, limit);
}

/** Lets go of a body without waiting. One that will not go, being locked or cloned, is aborted after `ms`. */
export function discardResponse(task: Owner, response: unknown, controller: AbortController, ms: number): void {
  const body = bodyOf(response);
  if (!body) return;
  const guard = new BodyGuard(task, body, controller, ms);
  void releaseBody(response).then((released) => {
    if (!released) return;
    guard.end();
    // Firefox keeps a cancelled body's connection open, and holds the next request for that URL behind it.
    if (globalThis.navigator?.userAgent?.includes('Gecko/')) controller.abort();
  });
}

export async function releaseBody(response: unknown): Promise<boolean> {
  const body = bodyOf(response);
  try {
    if (body?.cancel) await body.cancel();
    else {
      // A Node stream with no listener for its error would end the process.
      body?.on?.('error', () => {});
      body?.destroy?.();
    }
    return true;
  } catch {
    // A stream that has already failed holds nothing.
    return (body as ReadableStream).locked !== true;
  }
}

/** fetch, undici and node-fetch have `body`, axios has `data`, and node:http's response is the stream itself. */
function bodyOf(response: unknown): Body | undefined {
  try {
    const { body } = response as { body?: unknown };
    // node-fetch prints a warning when its `data` is read.
    if (body !== undefined) return isStream(body) ? body : undefined;
    const { data } = response as { data?: unknown };
    if (isStream(data)) return data;
    return isStream(response) ? response : undefined;
  } catch {
    return undefined;
  }
}

function isStream(value: unknown): value is Body {
  return isObject(value) && typeof ((value as Body).cancel ?? (value as Body).destroy) === 'function';
}

let forgottenBodies: FinalizationRegistry<BodyGuard> | undefined;

/**
 * Often nothing says when a body has been read, so a guard ends when its time is up or its body is collected. It does not
 * keep the process alive.
 */
class BodyGuard implements Listener {
  readonly #signals: AbortSignal[];
  readonly #limit: BodyLimit | undefined;
  #held: { controller: AbortController | WeakRef<AbortController>; request: unknown } | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(task: Owner, body: Body, controller: AbortController, ms: number, limit?: BodyLimit) {
    this.#signals = task.signals;
    this.#limit = limit;
    const timed = ms !== Infinity;
    if (!timed && this.#signals.length === 0) return;
    this.#held = { controller, request: task.request };
    // A Worker's timers end with its request, and no finalizer may touch them.
    if (!isolatesRequests) {
      forgottenBodies ??= new FinalizationRegistry((guard) => guard.end());
      const token = tokenOf(body);
      forgottenBodies.register(token, this);
      // The controller may lead to the body, and with no timer to end this guard both would stay for good.
      if (!timed) {
        token.controller = controller;
        this.#held.controller = new WeakRef(controller);
      }
    }
    if (timed) this.#arm(ms);
    for (const signal of this.#signals) if (this.#held) listen(signal, this);
  }

  abort(reason: unknown): void {
    const controller = this.#held?.controller;
    this.end();
    (controller && 'deref' in controller ? controller.deref() : controller)?.abort(reason);
  }

  end(): void {
    clearTimeout(this.#timer);
    this.#held = this.#timer = undefined;
    for (const signal of this.#signals) unlisten(signal, this);
  }

  #expire(): void {
    const moreMs = this.#limit?.moreMs?.();
    const message = this.#limit ? `${TIMED_OUT}: raise ${this.#limit.option} to allow the body longer` : TIMED_OUT;
    if (moreMs === Infinity) this.end();
    else if (moreMs) this.#arm(moreMs);
    else this.abort(new DOMException(message, 'TimeoutError'));
  }

  #arm(ms: number): void {
    const rest = ms - LONGEST_TIMER_MS;
    const timer = setTimeout(
      () => (rest > 0 ? this.#arm(rest) : this.#expire()),
      Math.max(0, Math.min(Math.ceil(ms), LONGEST_TIMER_MS)),
    );
    this.#timer = timer;
    if (typeof timer === 'object') timer.unref?.();
    else (globalThis as { Deno?: { unrefTimer(id: number): void } }).Deno?.unrefTimer(timer);
  }
}
