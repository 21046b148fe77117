import type { Category, Outcome } from './outcome.js';

/** A response from fetch, undici, got, axios, node-fetch or node:http. */
export type ResponseLike = { status: number } | { statusCode?: number | undefined };

/** Sent before each wait. */
export interface RetryEvent {
  type: 'retry';
  id: string | null;
  /** Origin and path only; `null` in `retryGet`. */
  url: string | null;
  /** The attempt that failed, counted from 1. */
  attempt: number;
  /** `null` when the attempt got no response. */
  status: number | null;
  category: Category;
  waitMs: number;
}

/** Sent once, when the operation ends. */
export interface DoneEvent {
  type: 'done';
  outcome: Outcome;
}

/** A failed attempt, as `shouldRetry` sees it. */
export interface FailedAttempt<R = Response> {
  /** The response, or the one that the error carries. Read a clone, if the caller may still want the body. */
  response: R | undefined;
  error: unknown;
  /** Counted from 1. */
  attempt: number;
  category: Category;
}

/** The options that `retryGet` and a client share. `undefined` always means the default. */
export interface RetryPolicy<R = Response> {
  /**
   * The most requests to make, the first included.
   * @default 4
   */
  attempts?: number | undefined;
  /**
   * The time for the whole operation, reading the returned body included. It may be `Infinity`.
   * @default 12000, and 60000 in a client
   */
  budgetMs?: number | undefined;
  /** Cancels at once, in an attempt, a wait or the returned body. The call rejects with `signal.reason`. */
  signal?: AbortSignal | null | undefined;
  /**
   * Bounds one attempt; running out is retried. For a returned response it ends at the headers.
   * @default Infinity, and 20000 for a client's requests that may be repeated
   */
  attemptTimeoutMs?: number | undefined;
  /**
   * Gives the returned body, or `request`'s `read`, a limit of its own. Use `Infinity` for streams and downloads.
   * @default the rest of the budget, and for `read` the rest of the attempt
   */
  bodyTimeoutMs?: number | undefined;
  /**
   * A longer wait stops the call as `deferred`, for code that cannot sleep long.
   * @default Infinity
   */
  maxWaitMs?: number | undefined;
  /** The wait when the server names none: `floor(random() * min(capMs, baseMs * 2^n))`, n counting from 0. */
  backoff?:
    | {
        /** @default 250 */
        baseMs?: number | undefined;
        /** @default 4000 */
        capMs?: number | undefined;
        /**
         * `'none'` leaves out the random factor.
         * @default 'full'
         */
        jitter?: 'full' | 'none' | undefined;
      }
    | undefined;
  /**
   * Replaces the list of temporary statuses.
   * @default [408, 429, 500, 502, 503, 504], and in a client also 520 to 524 and 529
   */
  retryStatuses?: readonly number[] | undefined;
  /**
   * Called after each failed attempt. `true` or `false` overrides the classification, and `undefined` keeps it.
   * It cannot override an abort, a limit or repeat safety.
   */
  shouldRetry?: ((failure: FailedAttempt<R>) => boolean | undefined | PromiseLike<boolean | undefined>) | undefined;
  /**
   * What one attempt costs when a lower layer retries too. It counts against `attempts`.
   * @default 1
   */
  requestsPerAttempt?: number | ((response: R) => number) | undefined;
  /**
   * When the call stops on a temporary response, return it unread instead of throwing.
   * @default false, and true in a client
   */
  returnLastResponse?: boolean | undefined;
  /**
   * The source of jitter, from 0 to 1.
   * @default Math.random
   */
  random?: (() => number) | undefined;
}

export interface RetryOptions<R = Response> extends RetryPolicy<R> {
  /** Hears of each retry and of the end. If it throws, that is reported and the result stands. */
  onEvent?: ((event: RetryEvent | DoneEvent) => void) | undefined;
  /** A stable name for the operation, copied to its events and outcome. */
  id?: string | null | undefined;
  /**
   * The time in milliseconds, for both the budget and dates.
   * @default a monotonic clock for the budget, and Date.now for dates
   */
  now?: (() => number) | undefined;
  /**
   * Called once for each wait, also for one of 0 ms.
   * @default a timer
   */
  sleep?: ((ms: number) => unknown) | undefined;
}

/**
 * Calls `fetchOnce` until it gives a response that is not a temporary failure, and returns that response.
 * `fetchOnce` must be safe to repeat, and should pass `signal` on.
 *
 * @throws {RetryError} when the attempts or the budget run out on a temporary response.
 * @throws the last attempt's own error, a `TimeoutError` at the deadline, or the reason of `options.signal`.
 * @example
 * const response = await retryGet((signal) => fetch(url, { signal }), { attempts: 4, budgetMs: 12_000 });
 */
export declare function retryGet<R extends ResponseLike = Response>(
  fetchOnce: (signal: AbortSignal) => R | PromiseLike<R>,
  options?: RetryOptions<R>,
): Promise<R>;
