// What `request` and an item end with. Built here, each takes one call from the core and not several for every field.

import type { JournalRecord, Outcome } from '../types/index.d.ts';

export interface Finished {
  /** An item that is skipped or unchanged has none. */
  result: { item: unknown; outcome: Outcome } | undefined;
  /** For the journal, once the consumer is done with the result. */
  record: (JournalRecord & { id: string }) | undefined;
  added: unknown[] | undefined;
  /** The size of the body that its value was read from. */
  bytes: number;
}

export function success(value: unknown, outcome: Outcome, url: string, redirected: boolean): object {
  return { ok: true, value, outcome, url, redirected };
}

export function failure(
  error: unknown,
  outcome: Outcome,
  url: string,
  redirected: boolean,
  errorBody: unknown,
): object {
  return { ok: false, error, outcome, url, redirected, ...(errorBody !== undefined && { errorBody }) };
}

export function finished(
  result: Finished['result'],
  record: Finished['record'],
  added: Finished['added'],
  bytes: number,
): Finished {
  return { result, record, added, bytes };
}
