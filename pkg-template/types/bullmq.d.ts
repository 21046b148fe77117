import type { NewItem, SharedItems } from './collect.js';
import type { Outcome } from './outcome.js';

/** BullMQ's own options. Any other that its `Queue` and `Worker` both take is passed on too. */
export interface SharedListOptions {
  /** ioredis's options, such as `{ url }` or `{ host, port }`, or a client that you close yourself. */
  connection: object;
  /**
   * Begins each key. On a Redis cluster it needs a hash tag, such as `{parts}`.
   * @default 'bull'
   */
  prefix?: string | undefined;
  /**
   * A worker that is silent for this many milliseconds loses its items to the others.
   * @default 10000
   */
  lockDuration?: number | undefined;
  /**
   * How often the workers look for one that has gone silent, in milliseconds.
   * @default 2000
   */
  stalledInterval?: number | undefined;
}

/** Numbers of items, over all machines. */
export interface SharedListStatus {
  waiting: number;
  /** Held by a worker. */
  active: number;
  /** Waiting for a host that cannot be asked for a while. */
  deferred: number;
  done: number;
  failed: number;
}

/** A list in Redis, which any number of processes pass to `client.collect`. */
export interface SharedList extends SharedItems {
  /**
   * Adds the items whose id, or else whose URL, the list has never had. Gives their number.
   * @throws {TypeError} at an item that has headers, a body, credentials or no http(s) URL. Those before it are added.
   */
  add(items: Iterable<NonNullable<NewItem>> | AsyncIterable<NonNullable<NewItem>>): Promise<number>;
  status(): Promise<SharedListStatus>;
  /** The outcomes of the failed items, in no order. */
  failures(): AsyncGenerator<Outcome, void, undefined>;
  /** Puts back the failed items that have a `nextEligibleAt`, met a 401, ended with a 202 or killed their workers. Gives their number. */
  retryFailed(): Promise<number>;
  /** Deletes the list with its queue. The same items can then be added again. */
  clear(): Promise<void>;
  /** Hands back what this process holds, and closes the connections that the list opened. */
  close(): Promise<void>;
}

/**
 * Opens the list of this name, or makes it. It connects at its first use, and needs `bullmq` to be installed.
 *
 * @example
 * const list = sharedList('parts', { connection: { url: 'redis://127.0.0.1:6379' } });
 */
export declare function sharedList(name: string, options: SharedListOptions): SharedList;
