import { entryOf, textOf } from './stores/entry.ts';
import type * as Api from './types/deno.d.ts';

const KEY_PREFIX = 'forbear';
/** A key that has been forgotten costs its next write one more read. */
const KEYS_REMEMBERED = 1024;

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

  return {
    async exchange(key, write) {
      const path = [KEY_PREFIX, key];
      let version = lastSeen.get(key);
      // A further round needs another writer to have stored the very value that this one expects.
      for (let isFresh = false; ; ) {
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
        isFresh = true;
      }
    },
  };
};
