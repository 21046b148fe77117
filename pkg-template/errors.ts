import type { Outcome, Reason } from './types/index.d.ts';

export class RetryError extends Error {
  override readonly name = 'RetryError';
  readonly reason: Reason;
  readonly outcome: Outcome;

  constructor(message: string, outcome: Outcome, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.reason = outcome.reason;
    this.outcome = outcome;
  }
}

export class ContentError extends Error {
  override readonly name = 'ContentError';
  readonly retry: boolean;

  constructor(message?: string, options?: { retry?: boolean | undefined; cause?: unknown }) {
    super(message, options);
    this.retry = options?.retry === true;
  }
}
