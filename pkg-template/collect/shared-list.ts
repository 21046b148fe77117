// What passes between `collect` and a shared list. The two are in different entries of the package.

import type { Finished } from '../platform/results.ts';
import type { Store } from '../types/index.d.ts';

/** The key of a list's function that begins to feed a collection. */
export const SHARED_LIST: unique symbol = Symbol.for('forbear.sharedList');

export interface Offer {
  item: unknown;
  /** Whether a caller has listed its origin. If not, only a page has led there. */
  isListed: boolean;
  /** The error that it is to fail with, unsent. */
  refusal: Error | undefined;
}

/** The collection, as its list sees it. */
export interface Intake<Held extends Offer = Offer> {
  /** Whether it waits for deferred items. */
  readonly isPatient: boolean;
  /** Comes before the first offer. A client that has no store of its own uses this one meanwhile. */
  begin(store: Store): void;
  /** How many more items it can take. */
  room(): number;
  /** Whether it could send to another host at once. */
  isHungry(): boolean;
  offer(held: Held): void;
  end(): void;
  abort(error: unknown): void;
}

/** The list, as its collection sees it. */
export interface Feed<Held extends Offer = Offer> {
  noteStart(held: Held): void;
  /** Sees each result first. True if the item stays in the list, and has no result to yield. */
  keepsBack(held: Held, finished: Finished): Promise<boolean>;
  /** The consumer is done with the result. */
  settle(held: Held, finished: Finished): void;
  /** Hands back all that is not settled. `interrupted` is the item that the consumer had when it left its loop. */
  leave(interrupted?: Held): Promise<void>;
}

export type Join = (intake: Intake) => Feed;

export function joinOf(items: object): Join | undefined {
  return (items as { [SHARED_LIST]?: Join })[SHARED_LIST];
}
