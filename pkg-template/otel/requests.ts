// Each request of a call. An attempt that is redirected makes several, and each may go to another server.

import type { Observation } from 'forbear';

export interface Target {
  method: string | null;
  url: string | null;
}

export type RequestEvent = Target &
  (
    | { phase: 'start'; resends: number }
    | { phase: 'end'; status: number | null; category: string | null; durationMs: number }
  );

interface Requests {
  sent: number;
  /** The request in flight, and how long after its attempt's start it left. */
  open?: (Target & { fromMs: number }) | undefined;
}

/** Gives a function that must see every event, and says if one begins or ends a request. */
export function requestTracker(): (event: Observation) => RequestEvent | undefined {
  const calls = new Map<number, Requests>();

  function start(requests: Requests, { method, url }: Target, fromMs: number): RequestEvent {
    requests.open = { method, url, fromMs };
    return { phase: 'start', method, url, resends: requests.sent++ };
  }

  function end(
    requests: Requests,
    status: number | null,
    category: string | null,
    atMs: number,
  ): RequestEvent | undefined {
    const { open } = requests;
    requests.open = undefined;
    return (
      open && { phase: 'end', method: open.method, url: open.url, status, category, durationMs: atMs - open.fromMs }
    );
  }

  return (event) => {
    if (event.type === 'call' && event.phase === 'end') calls.delete(event.call);
    if (event.type !== 'attempt' && event.type !== 'redirect') return undefined;
    const requests = calls.get(event.call) ?? { sent: 0 };
    calls.set(event.call, requests);
    if (event.type === 'attempt') {
      return event.phase === 'start'
        ? start(requests, event, 0)
        : end(requests, event.status, event.category, event.durationMs);
    }
    return event.phase === 'start'
      ? end(requests, event.status, null, event.elapsedMs)
      : start(requests, event.to, event.elapsedMs);
  };
}
