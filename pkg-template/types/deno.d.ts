import type { Store } from './store.js';

/** What the store uses of a `Deno.Kv`. */
export interface DenoKv {
  get(key: readonly string[]): Promise<{ value: unknown; versionstamp: string | null }>;
  atomic(): {
    check(check: { key: readonly string[]; versionstamp: string | null }): {
      set(
        key: readonly string[],
        value: unknown,
        options: { expireIn: number },
      ): { commit(): Promise<{ ok: true; versionstamp: string } | { ok: false }> };
    };
  };
}

/**
 * Shares host state through Deno KV, with one expiring key for each host: `['forbear', hostKey]`. KV has no clock, so
 * a pause or a turn is off by as much as the clocks of two machines differ. The database stays yours to close.
 */
export function denoKvStore(kv: DenoKv): Store;
