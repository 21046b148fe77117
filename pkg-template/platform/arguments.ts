// Taking a call's arguments apart, as fetch does.

import { dispatcherOf } from './requests.ts';
import { isGroup, isObject } from './values.ts';

export type Init = RequestInit & Record<string, unknown>;

/** What a Request carries besides its URL, method, headers, body and signal. */
const REQUEST_FIELDS = [
  'cache',
  'cf',
  'credentials',
  'integrity',
  'keepalive',
  'mode',
  'redirect',
  'referrer',
  'referrerPolicy',
];

/** Both sets of headers, with `above` winning. */
export function joinHeaders(below: HeadersInit | undefined, above: HeadersInit | undefined): HeadersInit | undefined {
  if (!below || !above) return above ?? below;
  try {
    const headers = new Headers(below);
    for (const [name, value] of new Headers(above)) headers.set(name, value);
    return headers;
  } catch {
    // One of them is malformed. Headers that cannot be built make the request fail with that cause.
    return [['', '']];
  }
}

/** Not `instanceof`: undici and node-fetch have classes of their own. */
export function isRequest(value: unknown): value is Request {
  return isObject(value) && 'url' in value && 'arrayBuffer' in value;
}

/** Like fetch, this takes an object that turns itself into a URL. Unlike fetch, it makes none up from an array or `{}`. */
export function textOfUrl(input: unknown): string {
  if (typeof input === 'string') return input;
  const text = isGroup(input) ? String(input) : '';
  return text.startsWith('[object ') ? '' : text;
}

/** What the transport gets: the Request's fields under the init's, without forbear's own options. */
export function transportInit(request: Request | undefined, init: Init): Init {
  const {
    retry: _retry,
    read: _read,
    acceptStatuses: _accept,
    maxBodyBytes: _max,
    errorBodyBytes: _error,
    ...passed
  } = init;
  // The init may itself be a Request, whose fields are inherited.
  if (!('body' in passed) && init.body != null) passed.body = init.body;
  for (const field of request || 'arrayBuffer' in init ? REQUEST_FIELDS : []) {
    const value = init[field] ?? request?.[field as keyof Request];
    // Only a browser may make a navigation. An empty referrer means that none is sent.
    const isSet = value ? value !== 'navigate' : field === 'referrer' && value === '';
    if (passed[field] === undefined && isSet) passed[field] = value;
  }
  const dispatcher = request && dispatcherOf(request);
  if (dispatcher) passed.dispatcher ??= dispatcher;
  passed.method = String(init.method ?? request?.method ?? 'GET');
  return passed;
}

/** `undefined` unless it is an array of http(s) URLs. A wildcard would parse as a name, and match nothing. */
export function originsOf(urls: unknown): string[] | undefined {
  const isValid = (url: unknown): boolean => /^https?:\/\/[^*]+$/i.test(String(url)) && URL.canParse(String(url));
  return Array.isArray(urls) && urls.every(isValid) ? urls.map((url) => new URL(url).origin) : undefined;
}
