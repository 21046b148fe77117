// The core's rules for lists and journals, which the package does not export.

import type { Outcome } from 'forbear';
import { Duplicates, normalSpelling, type Occurrence, type ResumeAction, resumeAction } from '#bindings';
import { load } from '../../wasm/load.ts';
import type { Item } from '../list/entries.ts';

export type { ResumeAction };

/** What a run with a journal does with an item that has this outcome on record. */
export function resumeActionOf(item: Item, outcome: Outcome, shared: Headers, addsKey: boolean): ResumeAction {
  const hasKey = shared.has('idempotency-key') || item.headers?.has('idempotency-key') === true;
  return resumeAction(outcome, item.method ?? 'GET', hasKey, addsKey);
}

/** Gives a function that says whether an item has come before. `sharedBody` is sent for an item that has none. */
export function duplicateCheck(sharedBody: Uint8Array | undefined): (item: Item) => Occurrence {
  load();
  const duplicates = new Duplicates(sharedBody);
  return ({ id, method = 'GET', url, body, headers = [] }) =>
    duplicates.check(id, method, url, body, JSON.stringify([...headers]));
}

/** Gives a function that compares a value with the first that its key came with. It holds only digests of them. */
export function firstValues(): (key: string, value: string) => Occurrence {
  load();
  const duplicates = new Duplicates(undefined);
  return (key, value) => duplicates.check(key, '', '', undefined, value);
}

/** One spelling for URLs that are the same, such as those with `~` and `%7E`. */
export function spellingOf(url: string): string {
  load();
  return url.includes('%') ? normalSpelling(url) : url;
}
