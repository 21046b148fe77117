// What the journal and the store both need of an extension's storage area.

import type { StorageArea } from '../types/extension.d.ts';

export function checkArea(area: StorageArea): void {
  if ([area?.get, area?.set, area?.remove].every((method) => typeof method === 'function')) return;
  throw new TypeError(
    'storageArea must be a storage area such as chrome.storage.local, which needs the "storage" permission',
  );
}

export async function read(area: StorageArea, key: string): Promise<unknown> {
  return (await area.get(key))[key];
}

export async function keysStartingWith(area: StorageArea, prefix: string): Promise<string[]> {
  // Older browsers can list keys only by reading every value.
  const keys = area.getKeys ? await area.getKeys() : Object.keys(await area.get(null));
  return keys.filter((key) => key.startsWith(prefix));
}

/** The format version of a stored record, or `undefined` if it is not one. */
export function versionOf(record: unknown): number | undefined {
  const version = (record as { version?: unknown } | null | undefined)?.version;
  return typeof version === 'number' ? version : undefined;
}
