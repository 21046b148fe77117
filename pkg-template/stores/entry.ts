// How a store without exact expiry keeps a text. The shape is fixed for good: the text carries the format's version.

import type { StoreWrite } from '../types/store.d.ts';

export interface Entry {
  value: string;
  /** Epoch milliseconds. */
  expiresAt: number;
}

/** Stands in for anything that is not an entry, so that it is reported as corrupt state and can be replaced. */
const NOT_AN_ENTRY = 'not an entry';

export function entryOf(write: StoreWrite, now: number): Entry {
  return { value: write.value, expiresAt: now + write.ttlMs };
}

export function isEntry(stored: unknown): stored is Entry {
  const entry = stored as Partial<Entry> | null | undefined;
  return typeof entry?.value === 'string' && Number.isFinite(entry.expiresAt);
}

/** What a key holds at `now`, given what its storage gave. */
export function textOf(stored: unknown, now: number): string | null {
  if (stored === undefined || stored === null) return null;
  if (!isEntry(stored)) return NOT_AN_ENTRY;
  return now < stored.expiresAt ? stored.value : null;
}
