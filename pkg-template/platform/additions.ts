// What one attempt's `read` adds to a collection, in the form that a journal can hold.

import type { AddedItem } from '../types/index.d.ts';
import { isGroup } from './values.ts';

const FIELDS = ['url', 'id', 'data'];

export class Additions {
  readonly #base: string;
  #items: AddedItem[] | undefined;
  #isClosed = false;

  /** Relative URLs are resolved against `base`. */
  constructor(base: string) {
    this.#base = base;
  }

  readonly add = (given: unknown): void => {
    if (this.#isClosed) throw new TypeError('add was called after read had returned; call it inside read');
    for (const item of Array.isArray(given) ? given : [given]) {
      if (item == null) continue;
      const copy = copyOfItem(item, (reference) => this.#resolve(reference));
      this.#items ??= [];
      this.#items.push(copy);
    }
  };

  /** Gives the items, if there are any, and refuses later ones. */
  close(): AddedItem[] | undefined {
    this.#isClosed = true;
    return this.#items;
  }

  /** A URL that is not valid stays as it is, and fails alone when its turn comes. */
  #resolve(reference: string | URL): string {
    try {
      const url = new URL(reference, this.#base);
      if (url.username || url.password) url.username = url.password = '';
      if (url.href.includes('#')) url.hash = '';
      return url.href;
    } catch {
      return String(reference);
    }
  }
}

/** `resolve` gives the URL to store. */
export function copyOfItem(item: unknown, resolve: (reference: string | URL) => string): AddedItem {
  if (isUrl(item)) return resolve(item);
  const { url, id, data } = (isGroup(item) ? item : {}) as Record<string, unknown>;
  if (!isUrl(url) || 'arrayBuffer' in (item as object)) {
    throw new TypeError('add takes a URL, { url, id, data }, or an array of them');
  }
  const unknown = Object.keys(item as object).find((name) => !FIELDS.includes(name));
  if (unknown) throw new TypeError(`an added item cannot have ${unknown}, only url, id and data`);
  if (id != null && typeof id !== 'string' && !Number.isFinite(id)) {
    throw new TypeError("an added item's id must be a string or a number");
  }
  const stored = resolve(url);
  // A later run gets the item out of a journal, and must see the same.
  try {
    return JSON.parse(JSON.stringify({ url: stored, id: id ?? undefined, data }));
  } catch {
    throw new TypeError("an added item's data must be a value that JSON can hold");
  }
}

function isUrl(value: unknown): value is string | URL {
  return typeof value === 'string' || value instanceof URL;
}
