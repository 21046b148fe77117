// Sending through the global fetch, which may be a client's own `fetch`, or a tracer's wrapper of that.

/** Marks the signal of such a request. The key is shared, since a program may have two copies of the package. */
const SENT_BY_CLIENT = Symbol.for('forbear.sentByClient');

/** The URL of a request that is being handed to the global fetch at this moment. */
let leavingUrl: string | undefined;

export function sendGlobally(input: string | Request, init: RequestInit, url: string): Promise<Response> {
  Reflect.set(init.signal as AbortSignal, SENT_BY_CLIENT, true);
  leavingUrl = url;
  try {
    return fetch(input, init);
  } finally {
    leavingUrl = undefined;
  }
}

/** Whether a call is a client's attempt that has come back. A wrapper may have built a Request with another signal. */
export function isAttempt(input: unknown, init: RequestInit | null | undefined): boolean {
  if (init?.signal && Reflect.get(Object(init.signal), SENT_BY_CLIENT)) return true;
  return leavingUrl !== undefined && leavingUrl === ((input as Request | undefined)?.url ?? String(input));
}
