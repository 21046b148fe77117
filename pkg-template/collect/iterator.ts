// The async iterator that `collect` returns.

import type { Client } from '#bindings';
import { isObject } from '../platform/values.ts';
import type { ClientOptions, CollectOptions } from '../types/index.d.ts';
import { Collection, type Taken } from './collection.ts';
import { joinOf } from './shared-list.ts';

export function collect(
  client: Client,
  clientOptions: () => ClientOptions,
  items: unknown,
  options: unknown = {},
): AsyncGenerator<unknown, void> {
  let collection: Collection | undefined;
  const results = resultsOf(items, (isShared) => {
    collection = new Collection(client, clientOptions, options as CollectOptions, isShared);
    return collection;
  });
  const finish = results.return.bind(results);
  // A generator's own `return` would wait behind a pending `next`, and so for a request.
  results.return = (value) => {
    collection?.close();
    return finish(value);
  };
  return results;
}

async function* resultsOf(items: unknown, open: (isShared: boolean) => Collection): AsyncGenerator<unknown, void> {
  const join = isObject(items) ? joinOf(items) : undefined;
  if (!isObject(items) || !(join || Symbol.iterator in items || Symbol.asyncIterator in items)) {
    throw new TypeError('items must be an array, an iterable, an async iterable or a shared list');
  }
  const collection = open(join !== undefined);
  let unsettled: Taken | undefined;
  try {
    collection.begin(items as Iterable<unknown>, join);
    for (let next = await collection.take(); next; next = await collection.take()) {
      unsettled = next;
      if (next.result) yield next.result;
      // Only a consumer that asks for the next result gets here: `break` and `throw` leave at the yield.
      unsettled = undefined;
      if (next.record) await collection.journal?.set(next.record.id, next.record);
      collection.settle(next);
    }
  } finally {
    await collection.end(unsettled);
  }
}
