import type { Category, Outcome } from './outcome.js';

/** Why a call waits. Later releases may add values. */
export type WaitCause =
  'backoff' | 'pause' | 'quota' | 'rate' | 'concurrency' | 'outage' | 'blocked' | 'robots' | 'local';

/** What a host's value changed to, and why. Later releases may add reasons. */
export type HostChange =
  /** Until this time, in epoch milliseconds. */
  | { change: 'pause'; value: number; why: 'wait-hint' }
  /** In requests a second. */
  | { change: 'rate'; value: number; why: 'failures' | 'trial' | 'configured' | 'crawl-delay' }
  | { change: 'concurrency'; value: number; why: 'failures' | 'latency' | 'trial' | 'configured' }
  | { change: 'health'; value: 'up' | 'down' | 'blocked'; why: 'failures' | 'probe' };

/** What `observe` hears of. It is as safe to log as an `Outcome`. Later releases may add types. */
export type Observation = {
  /** Tells a call's events from those of the client's other calls. */
  call: number;
  id: string | null;
  method: string | null;
  /** Origin and path only. */
  url: string | null;
  /** Its key in `stats().hosts`; `null` for a request that could not be built. */
  host: string | null;
} & (
  | { type: 'call'; phase: 'start' }
  | { type: 'call'; phase: 'end'; outcome: Outcome }
  | { type: 'attempt'; phase: 'start'; attempt: number }
  | {
      type: 'attempt';
      phase: 'end';
      attempt: number;
      status: number | null;
      category: Category | null;
      durationMs: number;
    }
  /** A request was answered with a redirect that the client follows. `elapsedMs` counts from the attempt's start. */
  | { type: 'redirect'; phase: 'start'; status: number; elapsedMs: number }
  /** The request that it leads to has had its turn, and leaves. Its `url` is origin and path only. */
  | { type: 'redirect'; phase: 'end'; to: { method: string; url: string }; elapsedMs: number }
  /** Comes when the wait is over. */
  | { type: 'wait'; cause: WaitCause; ms: number }
  | ({ type: 'host' } & HostChange)
);
