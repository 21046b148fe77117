// -L: the request that follows a redirect, by curl's rules.

import type { Reply } from './exchange.ts';

export interface Hop {
  url: URL;
  method: string;
  headers: Headers;
  body: Uint8Array | undefined;
  /** How many redirects led here. */
  depth: number;
}

const MOST_REDIRECTS = 50;
const FOR_ONE_ORIGIN = ['authorization', 'cookie', 'host'];

export interface RedirectRules {
  /** True under -X, which names every request's method. */
  keepsMethod: boolean;
  /** True for a list, whose PUT or DELETE moves with its resource. As a GET, or with no body, it would still succeed. */
  keepsWrites: boolean;
}

/** `undefined` if the reply is no redirect. */
export function nextHop(hop: Hop, { status, headers: received }: Reply, rules: RedirectRules): Hop | undefined {
  const location = received.find(([name]) => name.toLowerCase() === 'location')?.[1].trim();
  if (status < 300 || status >= 400 || status === 304 || !location) return undefined;
  if (hop.depth === MOST_REDIRECTS) throw refusal('ERR_TOO_MANY_REDIRECTS');
  const escaped = location.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  const url = URL.parse(escaped, hop.url.href);
  if (!url) throw refusal('ERR_INVALID_URL');
  if (url.protocol !== 'http:' && url.protocol !== 'https:') throw refusal('ERR_UNSUPPORTED_PROTOCOL');

  const next = { ...hop, url, headers: new Headers(hop.headers), depth: hop.depth + 1 };
  if (url.origin !== hop.url.origin) for (const name of FOR_ONE_ORIGIN) next.headers.delete(name);
  else if (!url.username && !url.password)
    Object.assign(url, { username: hop.url.username, password: hop.url.password });
  if (status > 303 || (status < 303 && rules.keepsWrites && hop.method !== 'POST')) return next;
  if (hop.body) {
    next.body = undefined;
    for (const name of ['content-type', 'content-length']) next.headers.delete(name);
  }
  if (!rules.keepsMethod && hop.method !== 'HEAD') next.method = 'GET';
  return next;
}

function refusal(code: string): Error {
  return Object.assign(new Error('The redirect cannot be followed'), { code });
}
