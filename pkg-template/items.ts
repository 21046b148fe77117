// An item of a collection as the arguments of `request`, with its own fields laid over the shared ones.

import { isRequest } from './platform/outgoing.ts';
import { isGroup, isObject } from './platform/values.ts';
import type { CollectOptions } from './types/index.d.ts';

export function requestOf(item: unknown, shared: CollectOptions): [input: unknown, init: unknown] {
  if (!isObject(item) || item instanceof URL) return [item, shared];
  try {
    if (isRequest(item)) return [item, initBeside(item, shared)];
    const { url, id, ...own } = item as CollectOptions & { url?: unknown; id?: string | number };
    const retry = layOver(shared.retry ?? {}, { ...own.retry, ...(id != null && { id: nameOf(id) }) });
    const [below, backoff] = [shared.retry?.backoff, own.retry?.backoff];
    if (isGroup(below) && isGroup(backoff)) Object.assign(retry, { backoff: layOver(below, backoff) });
    return [url, layOver(shared, { ...own, retry, headers: mergeHeaders(shared.headers, own.headers) })];
  } catch {
    // A getter threw. The item has no URL to speak of, and fails as such.
    return [undefined, shared];
  }
}

/** fetch lets an init override its Request, so the shared method and body give way to the item's own. */
function initBeside(request: Request, shared: CollectOptions): object {
  // Firefox has no `body` to tell whether there is one, so the shared body goes only where it surely displaces none.
  const takesBody = request.body === null && String(shared.method ?? request.method).toUpperCase() === request.method;
  const own = request.method !== 'GET' && { method: undefined, ...(!takesBody && { body: undefined }) };
  return { ...shared, ...own, headers: mergeHeaders(shared.headers, request.headers) };
}

function nameOf(id: string | number): string {
  return typeof id === 'number' ? String(id) : id;
}

/** An `undefined` of the item's own leaves the shared value. */
function layOver(shared: object, own: object): object {
  return { ...shared, ...Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined)) };
}

function mergeHeaders(shared: HeadersInit | undefined, own: HeadersInit | undefined): HeadersInit | undefined {
  if (!shared || !own) return own ?? shared;
  try {
    const headers = new Headers(shared);
    for (const [name, value] of new Headers(own)) headers.set(name, value);
    return headers;
  } catch {
    // One of them is malformed. Headers that cannot be built make the item fail with that cause.
    return [['', '']];
  }
}
