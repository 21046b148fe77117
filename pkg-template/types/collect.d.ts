import type { FetchInit, Read, ReadContext, RequestOptions, Result } from './client.js';
import type { Outcome } from './outcome.js';

/** A URL, or one with an id and options of its own, which are laid over the run's. */
export type CollectItem =
  string | URL | Request | (FetchInit & { url: string | URL; id?: string | number | undefined });

/** An item that `read` added. Its URL is absolute, and has no fragment or credentials. */
export type AddedItem = string | { url: string; id?: string | number; data?: unknown };

/** What `add` takes. A relative URL is resolved against the response's, and `data` is copied as JSON. */
export type NewItem =
  string | URL | { url: string | URL; id?: string | number | null | undefined; data?: unknown } | null | undefined;

/** A list from `sharedList` in `forbear/bullmq`. */
export interface SharedItems {
  readonly isSharedList: true;
}

export interface CollectContext<Item = CollectItem> extends ReadContext {
  /** The item that this is the response to. */
  item: Item | AddedItem;
  /**
   * Adds items to the running collection, if this attempt succeeds. An id that the run has seen is dropped, and `null`
   * is ignored. They are sent with the run's options, whatever their host.
   * @throws {TypeError} for any other value, or once `read` has returned.
   */
  add(items: NewItem | readonly NewItem[]): void;
}

export type CollectResult<Item, Value> = Result<Value> & { item: Item };

/** An item's outcome, with what a later run needs of it. It is plain JSON, and a journal must keep all of it. */
export interface JournalRecord extends Outcome {
  /** What the item's `read` added, with whole URLs. */
  added?: AddedItem[];
  /** The response's `ETag`, for `refresh`. */
  etag?: string;
  /** The response's `Last-Modified`, if it had no `ETag`. */
  lastModified?: string;
}

/** Remembers the outcome of each item, so that a later run repairs only what failed. A `Map` is one. */
export interface Journal {
  get(id: string): JournalRecord | null | undefined | PromiseLike<JournalRecord | null | undefined>;
  set(id: string, record: JournalRecord): unknown;
}

export type CollectOptions<R extends Read<never> = Read, Item = CollectItem> = RequestOptions<
  R,
  CollectContext<Item>
> & {
  /**
   * The most requests in flight, over all hosts. Items that are waiting do not count. The default does not hold back a host
   * whose `'auto'` concurrency has risen, nor count requests that only wait on a silent host.
   * @default 32, or 6 in a Cloudflare Worker
   */
  concurrency?: number | undefined;
  /**
   * The most items held, results not yet taken included. No more are pulled until there is room.
   * @default 1000
   */
  maxPending?: number | undefined;
  /**
   * Makes the run resumable. A result is recorded when the consumer asks for the next one. A later run skips items
   * that were ok, 404 or 410.
   */
  journal?: Journal | undefined;
  /**
   * Asks again, conditionally, for each GET or HEAD that the journal has as ok or missing. An unchanged item yields nothing, and
   * still leads to the items that it added.
   * @default false
   */
  refresh?: boolean | undefined;
};
