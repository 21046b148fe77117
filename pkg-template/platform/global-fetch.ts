// Sending through the global fetch, which may be a client's own `fetch`, or a tracer's wrapper of that.

/**
 * On the signal of an attempt, holds the `fetch` option that it was sent through, or `true` for the global fetch. The
 * key is shared, since a program may have two copies of the package.
 */
const SENT_THROUGH = Symbol.for('forbear.sentThrough');
const FETCH_AT_LOAD = globalThis.fetch;

/** The URL of a request that is being handed to the global fetch at this moment. */
let leavingUrl: string | undefined;

export function markAttempt(init: RequestInit, transport: unknown): void {
  Reflect.set(init.signal as AbortSignal, SENT_THROUGH, transport ?? true);
}

export function sendGlobally(input: string | Request, init: RequestInit, url: string): Promise<Response> {
  leavingUrl = url;
  try {
    return fetch(input, init);
  } finally {
    leavingUrl = undefined;
  }
}

/** Whether a call is a client's attempt that has come back. A wrapper may have built a Request with another signal. */
export function isAttempt(input: unknown, init: RequestInit | null | undefined, transport: unknown): boolean {
  if (init?.signal && Reflect.get(Object(init.signal), SENT_THROUGH) === (transport ?? true)) return true;
  return (
    !transport && leavingUrl !== undefined && leavingUrl === ((input as Request | undefined)?.url ?? String(input))
  );
}

/** Gives the current global fetch, or the platform's own if the current one would call this client again. */
export function currentFetch(): typeof fetch {
  const current = globalThis.fetch;
  let isPassing = false;
  const passed = new WeakSet<object>();
  return (input, init) => {
    const request = init?.signal ?? (input as Request).signal ?? {};
    if (passed.has(request) || isPassing) return FETCH_AT_LOAD(input, init);
    passed.add(request);
    // It may be an earlier client's, which must pass the attempt on too.
    if (init?.signal) markAttempt(init, undefined);
    isPassing = true;
    try {
      return current(input, init);
    } finally {
      isPassing = false;
    }
  };
}
