import { entryOf, textOf } from './stores/entry.ts';
import type * as Api from './types/deno.d.ts';
import type { StoreReply, StoreWrite } from './types/store.d.ts';

const KEY_PREFIX = 'forbear';
/** A key that has been forgotten costs its next write one more read. */
const KEYS_REMEMBERED = 1024;
/** About as long as one commit holds the lock. */
const LOCK_WAIT_MS = 2;
/** By then the caller has gone on without the answer. */
const MOST_LOCK_WAITS = 250;

interface Version {
  value: unknown;
  versionstamp: string | null;
}

export const denoKvStore: typeof Api.denoKvStore = (kv) => {
  if (typeof kv?.atomic !== 'function') throw new TypeError('denoKvStore needs the result of await Deno.openKv()');
  // KV compares versionstamps, not values. Knowing the last one lets a write go out with no read before it.
  const lastSeen = new Map<string, Version>();

  function remember(key: string, version: Version): Version {
    lastSeen.delete(key);
    lastSeen.set(key, version);
    const [oldest = key] = lastSeen.keys();
    if (lastSeen.size > KEYS_REMEMBERED) lastSeen.delete(oldest);
    return version;
  }

  async function exchange(key: string, write: StoreWrite | undefined): Promise<StoreReply> {
    const path = [KEY_PREFIX, key];
    let version = lastSeen.get(key);
    // A further round needs another writer to have stored the very value that this one expects.
    for (let isFresh = false; ; isFresh = true) {
      const now = Date.now();
      const value = textOf(version?.value, now);
      if (write && version && write.expected === value) {
        // KV deletes an expired key only eventually, so the entry has the exact time.
        const entry = entryOf(write, now);
        const unchanged = kv.atomic().check({ key: path, versionstamp: version.versionstamp });
        const commit = await unchanged.set(path, entry, { expireIn: write.ttlMs }).commit();
        if (commit.ok) {
          remember(key, { value: entry, versionstamp: commit.versionstamp });
          return { written: true, value: entry.value, now };
        }
      } else if (isFresh) {
        return { written: false, value, now };
      }
      version = remember(key, await kv.get(path));
    }
  }

  return { exchange: (key, write) => whenUnlocked(() => exchange(key, write)) };
};

/** While another process writes to a KV file, Deno throws instead of waiting. */
async function whenUnlocked<T>(action: () => Promise<T>): Promise<T> {
  for (let waits = 0; ; waits++) {
    try {
      return await action();
    } catch (error) {
      if (!(error instanceof Error && error.message.includes('database is locked'))) throw error;
      if (waits === MOST_LOCK_WAITS) throw Object.assign(error, { code: 'SQLITE_BUSY' });
    }
    await new Promise((resolve) => setTimeout(resolve, LOCK_WAIT_MS));
  }
}
