// What a run with a journal does with an item that has a given outcome. That rule is the core's, so the core is asked.

import { createClient, type Outcome } from 'forbear';
import type { Item } from '../list/entries.ts';

export type Fate = 'skipped' | 'withheld' | 'sent';
export type FateOf = (item: Item, outcome: Outcome) => Promise<Fate>;

/** Each answer is a resumed run of one item, against a transport that sends nothing. */
export function fates(shared: Headers, idempotencyKey: boolean | undefined): FateOf {
  const client = createClient({ idempotencyKey, fetch: async () => new Response() });
  return async ({ url, method = 'GET', headers = shared }, outcome) => {
    const journal = { get: () => outcome, set() {} };
    for await (const { ok } of client.collect([{ url, method, headers }], { headers: shared, journal })) {
      return ok ? 'sent' : 'withheld';
    }
    return 'skipped';
  };
}
