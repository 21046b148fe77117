// The errors that the core throws, and those of a listener, which it must not.

import { isolatesRequests } from '#module';
import { ContentError, RetryError } from '../errors.ts';
import type { Outcome } from '../types/index.d.ts';

export function optionError(message: string, outOfRange: boolean): Error {
  return outOfRange ? new RangeError(message) : new TypeError(message);
}

export function retryError(message: string, outcome: Outcome, cause: unknown): Error {
  return new RetryError(message, outcome, cause);
}

export function contentError(message: string): Error {
  return new ContentError(message);
}

/** Calls a listener whose failure, now or later, must not touch the call. */
export function notify(listener: (event: unknown) => unknown, event: unknown): void {
  try {
    const returned = listener(event);
    if (returned instanceof Promise) returned.catch(report);
  } catch (error) {
    report(error);
  }
}

function report(error: unknown): void {
  // Deno's reportError ends the process, Bun's makes it exit with 1, and workerd's prints nothing.
  const isUnfit = 'Deno' in globalThis || 'Bun' in globalThis || isolatesRequests;
  if (typeof reportError === 'function' && !isUnfit) reportError(error);
  else console.error(error);
}
