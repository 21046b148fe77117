/** Why an operation stopped. */
export type Reason =
  /** A status below 400; for `request`, an accepted one whose `read` succeeded. */
  | 'ok'
  /** A failure that trying again would not cure, such as a 404 or a bad certificate. */
  | 'not-retryable'
  /** A temporary failure of a request that is unsafe to send again. */
  | 'not-repeatable'
  /** The body arrived, and was refused. */
  | 'invalid-content'
  | 'attempt-limit'
  /** Stopped early: the next wait does not fit the budget or `maxWaitMs`. */
  | 'deferred'
  /** The time ran out. */
  | 'budget-exhausted'
  | 'queue-full'
  | 'aborted';

/** The kind of a failure. Later releases may add values. */
export type Category =
  | 'rate-limited'
  | 'server'
  | 'timeout'
  | 'network'
  | 'dns'
  | 'local'
  | 'tls'
  | 'auth'
  | 'proxy-auth'
  | 'forbidden'
  | 'challenge'
  | 'not-found'
  | 'bad-request'
  | 'content'
  /** robots.txt forbids the URL, or could not be fetched. */
  | 'robots'
  | 'unknown';

/** How an operation ended. Plain JSON that is safe to log: no query string, credential, header value or body. */
export interface Outcome {
  /** The caller's `id`. In a client, by default, a fixed 128-bit hash of the method, full URL and body. */
  id: string | null;
  /** `null` in `retryGet`. */
  method: string | null;
  /** Origin and path only; `null` in `retryGet`. */
  url: string | null;
  reason: Reason;
  /** The kind of the last failure; `null` when ok, or when nothing failed. */
  category: Category | null;
  /** The last status seen. */
  status: number | null;
  /** The requests made, each attempt counting as `requestsPerAttempt`. */
  attempts: number;
  elapsedMs: number;
  /** The part of `elapsedMs` spent between attempts and waiting for the host. */
  waitedMs: number;
  /** Epoch milliseconds on the caller's clock. Set exactly when trying again later is safe and could help. */
  nextEligibleAt: number | null;
}

/** forbear's own error: the call stopped, and `outcome` says why. A retry around it never retries it. */
export declare class RetryError extends Error {
  private constructor();
  readonly name: 'RetryError';
  readonly reason: Reason;
  readonly outcome: Outcome;
  /** In a client, the transport error that ended the call, reduced to what cannot hold a secret. */
  readonly cause?: { name: string; code?: string | undefined };
}
