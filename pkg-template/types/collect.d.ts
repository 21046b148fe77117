import type { FetchInit, Read, RequestOptions, Result } from './client.js';
import type { Outcome } from './outcome.js';

/** A URL, or one with an id and options of its own, which are laid over the run's. */
export type CollectItem =
  string | URL | Request | (FetchInit & { url: string | URL; id?: string | number | undefined });

export type CollectResult<Item, Value> = Result<Value> & { item: Item };

/** Remembers the outcome of each item, so that a later run repairs only what failed. A `Map` is one. */
export interface Journal {
  get(id: string): Outcome | null | undefined | PromiseLike<Outcome | null | undefined>;
  set(id: string, outcome: Outcome): unknown;
}

export type CollectOptions<R extends Read = Read> = RequestOptions<R> & {
  /**
   * The most requests in flight, over all hosts. Items that are waiting do not count.
   * @default 32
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
};
