import { entryOf, isEntry, textOf } from './stores/entry.ts';
import type * as Api from './types/cloudflare.d.ts';
import type { StoreReply, StoreWrite } from './types/store.d.ts';

/** A stub takes any URL, and none of it is looked up. */
const EXCHANGE_URL = 'https://forbear.invalid/exchange';
const STORAGE_KEY = 'state';

export const durableObjectStore: typeof Api.durableObjectStore = (namespace) => {
  if (typeof namespace?.idFromName !== 'function') {
    throw new TypeError('durableObjectStore needs the Durable Object namespace that is bound to HostCoordinator');
  }
  return {
    async exchange(key, write) {
      // A stub belongs to the request that made it, and stays broken after an error, so none is kept.
      const stub = namespace.get(namespace.idFromName(key));
      const response = await stub.fetch(EXCHANGE_URL, { method: 'POST', body: JSON.stringify({ write }) });
      const body = await response.text();
      if (response.status === 200) return JSON.parse(body) as StoreReply;
      throw Object.assign(new Error(`The Durable Object answered ${response.status}`), { code: 'EPROTO' });
    },
  };
};

// Not a subclass of DurableObject, whose import would keep this module from loading in users' tests under Node.
export class HostCoordinator implements Api.HostCoordinator {
  readonly #storage: Api.CoordinatorState['storage'];

  constructor(state: Api.CoordinatorState) {
    this.#storage = state.storage;
  }

  async fetch(request: Request): Promise<Response> {
    const message: unknown = await request.json().catch(() => null);
    if (!isMessage(message)) return new Response('HostCoordinator serves only durableObjectStore', { status: 400 });
    return Response.json(await this.#exchange(message.write));
  }

  async alarm(): Promise<void> {
    const stored = await this.#storage.get(STORAGE_KEY);
    if (isEntry(stored) && Date.now() < stored.expiresAt) await this.#storage.setAlarm(stored.expiresAt);
    else await this.#storage.deleteAll();
  }

  /** Atomic because it awaits nothing but storage: meanwhile the runtime delivers no other event. */
  async #exchange(write: StoreWrite | undefined): Promise<StoreReply> {
    const stored = await this.#storage.get(STORAGE_KEY);
    const now = Date.now();
    const value = textOf(stored, now);
    if (!write || write.expected !== value) return { written: false, value, now };

    const entry = entryOf(write, now);
    const alarmAt = await this.#storage.getAlarm();
    // Moving the alarm is billed as a write, so an early one is left to ring and set the next.
    const keepsAlarm = alarmAt !== null && alarmAt <= entry.expiresAt;
    await Promise.all([this.#storage.put(STORAGE_KEY, entry), keepsAlarm || this.#storage.setAlarm(entry.expiresAt)]);
    return { written: true, value: entry.value, now };
  }
}

function isMessage(message: unknown): message is { write?: StoreWrite } {
  if (typeof message !== 'object' || message === null) return false;
  const { write } = message as { write?: Partial<StoreWrite> | null };
  return write === undefined || (typeof write?.value === 'string' && Number.isFinite(write.ttlMs));
}
