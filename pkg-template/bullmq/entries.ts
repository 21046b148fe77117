// An item as a shared list stores it: JSON that holds its URL, id and data, and nothing else.

import { itemDigest } from '#bindings';
import { httpUrl } from '../crawl/http-url.ts';
import { copyOfItem } from '../platform/additions.ts';
import type { AddedItem } from '../types/index.d.ts';

/** An item with a `depth` is a crawl's, and waits until the pages above it have been fetched. */
export type Entry = [digest: string, origin: string, json: string, depth?: number];

/** A longer item would slow every worker of the list. */
const LONGEST_ITEM = 1 << 20;

/** For an item that is known to be fit to store. One whose URL is not valid has no origin, and fails in its turn. */
export function entryOf(item: AddedItem): Entry {
  const { url, id } = typeof item === 'string' ? { url: item, id: undefined } : item;
  return [itemDigest(id?.toString(), url), httpUrl(url)?.origin ?? '', JSON.stringify(item)];
}

/** For the item at `place` in what the caller adds. No message quotes it, since it may hold a secret. */
export function listedEntryOf(given: unknown, place: number): Entry {
  try {
    const entry = entryOf(copyOfItem(given, storedUrl));
    if (entry[2].length > LONGEST_ITEM) throw new TypeError('its JSON is longer than 1 MiB');
    return entry;
  } catch (error) {
    throw new TypeError(`item ${place} cannot go in a shared list: ${(error as Error).message}`);
  }
}

function storedUrl(reference: string | URL): string {
  const url = httpUrl(String(reference));
  if (!url) throw new TypeError('its URL is not an absolute http(s) URL');
  if (url.username || url.password) throw new TypeError('its URL has credentials; pass them in a header of the run');
  return url.href;
}
