// Host state in an extension's storage, which has neither transactions nor expiry.
//
//   forbear:host:KEY   { version: 1, value, expiresAt }

import { entryOf, isEntry, textOf } from '../stores/entry.ts';
import type * as Api from '../types/extension.d.ts';
import type { Store, StoreReply, StoreWrite } from '../types/index.d.ts';
import { checkArea, keysStartingWith, read, versionOf } from './area.ts';

const VERSION = 1;
const PREFIX = 'forbear:host:';
/** A sweep lists every key of the area, journals' too, so it is rare. Each start of a service worker brings one. */
const SWEEP_EVERY_MS = 10 * 60_000;

/** Exchanges are atomic by taking turns, so all clients on an area must use one store. */
const stores = new WeakMap<Api.StorageArea, Store>();

export const extensionStore: typeof Api.extensionStore = (area) => {
  checkArea(area);
  const store = stores.get(area) ?? new AreaStore(area);
  stores.set(area, store);
  return store;
};

class AreaStore implements Store {
  readonly #area: Api.StorageArea;
  /** The end of the line for each key that is in use. */
  readonly #lines = new Map<string, Promise<unknown>>();
  #sweptAt = -Infinity;

  constructor(area: Api.StorageArea) {
    this.#area = area;
  }

  async exchange(host: string, write?: StoreWrite): Promise<StoreReply> {
    const key = PREFIX + host;
    const reply = await this.#inTurn(key, () => this.#compareAndSet(key, write));
    if (Math.abs(reply.now - this.#sweptAt) >= SWEEP_EVERY_MS) {
      this.#sweptAt = reply.now;
      // No call waits for this, and what a failed sweep leaves goes with the next.
      this.#sweep().catch(() => {});
    }
    return reply;
  }

  async #compareAndSet(key: string, write: StoreWrite | undefined): Promise<StoreReply> {
    const stored = await read(this.#area, key);
    if (isNewer(stored)) {
      throw Object.assign(new Error('The host state was written by a newer version of forbear'), {
        code: 'NEWER_VERSION',
      });
    }
    const now = Date.now();
    const value = textOf(stored, now);
    if (!write || write.expected !== value) return { written: false, value, now };
    await this.#area.set({ [key]: { version: VERSION, ...entryOf(write, now) } });
    return { written: true, value: write.value, now: Date.now() };
  }

  async #sweep(): Promise<void> {
    for (const key of await keysStartingWith(this.#area, PREFIX)) {
      await this.#inTurn(key, async () => {
        const stored = await read(this.#area, key);
        if (!isNewer(stored) && isEntry(stored) && stored.expiresAt <= Date.now()) await this.#area.remove([key]);
      });
    }
  }

  #inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.#lines.get(key) ?? Promise.resolve()).then(work);
    const leave = (): void => {
      if (this.#lines.get(key) === end) this.#lines.delete(key);
    };
    const end = result.then(leave, leave);
    this.#lines.set(key, end);
    return result;
  }
}

function isNewer(stored: unknown): boolean {
  return (versionOf(stored) ?? VERSION) > VERSION;
}
