// Making the request that a redirect leads to. The client and `nodeTransport` each decide whether to follow it.

import type { PlainResponse } from './plain-fetch.ts';
import { withFields } from './response-marks.ts';

/** As in the Fetch standard's "HTTP-redirect fetch", with the headers that only a browser would hide from a caller. */
const CREDENTIALS = ['authorization', 'cookie', 'proxy-authorization'];
export const ABOUT_THE_BODY = [
  'content-encoding',
  'content-language',
  'content-length',
  'content-location',
  'content-type',
];

const REFERRER_POLICY =
  /^(no-referrer(-when-downgrade)?|same-origin|(strict-)?origin(-when-cross-origin)?|unsafe-url)$/;

export interface RedirectChanges {
  dropsBody: boolean;
  becomesGet: boolean;
  dropsCredentials: boolean;
  setsReferer?: boolean;
}

/** What a redirect changes of a request. */
export interface Redirectable {
  url: URL;
  method: string;
  headers: Headers | Map<string, string>;
  hasBody: boolean;
}

/** A browser gives an empty response for a redirect that it is told not to follow. */
export function showsRedirects(): boolean {
  return globalThis.navigator?.userAgent?.startsWith('Mozilla') !== true;
}

/** `undefined` if the header is not a URL. */
export function parseLocation(header: string, base: string): URL | undefined {
  // A header's bytes come as Latin-1, and servers send UTF-8.
  const escaped = header.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  return URL.canParse(escaped, base) ? new URL(escaped, base) : undefined;
}

/** Where a redirect leads, or `undefined` if it does not say. Throws if no request may go there. */
export function locationIn({ headers }: Pick<PlainResponse, 'headers'>, base: string): URL | undefined {
  const header = headers.get('location');
  if (!header) return undefined;
  const url = parseLocation(header, base);
  if (!url) throw refusal('ERR_INVALID_URL');
  if (url.protocol !== 'http:' && url.protocol !== 'https:') throw refusal('ERR_UNSUPPORTED_PROTOCOL');
  return url;
}

/** Fits `url` and the request's `headers`, which must be a copy, to the next request. Gives that one's method. */
export function redirect(request: Redirectable, url: URL, changes: RedirectChanges): string {
  const { url: from, headers, method, hasBody } = request;
  if (url.origin !== from.origin) headers.delete('host');
  else if (!url.username && !url.password) Object.assign(url, { username: from.username, password: from.password });
  if (changes.dropsCredentials) for (const name of CREDENTIALS) headers.delete(name);
  const losesBody = changes.dropsBody && (hasBody || (changes.becomesGet && method.toUpperCase() !== 'GET'));
  if (losesBody) for (const name of ABOUT_THE_BODY) headers.delete(name);
  if (changes.setsReferer) headers.set('referer', withoutPrivateParts(from));
  return changes.becomesGet ? 'GET' : method;
}

/** The URL as a Referer or a response may show it. */
export function withoutPrivateParts(url: URL): string {
  if (!url.username && !url.password && !url.hash) return url.href;
  return Object.assign(new URL(url), { username: '', password: '', hash: '' }).href;
}

/** A redirect may change it for the requests that follow. */
export function referrerPolicyOf({ headers }: PlainResponse): Pick<RequestInit, 'referrerPolicy'> {
  const named = headers.get('referrer-policy')?.split(/\s*,\s*/) ?? [];
  const last = named.filter((name) => REFERRER_POLICY.test(name)).at(-1);
  return last ? { referrerPolicy: last as ReferrerPolicy } : {};
}

const REFUSALS = {
  ERR_INVALID_URL: 'its URL is not valid',
  ERR_TOO_MANY_REDIRECTS: 'there have been too many',
  ERR_UNEXPECTED_REDIRECT: "the request's redirect, mode or streamed body does not allow it",
  ERR_UNSUPPORTED_PROTOCOL: 'its URL is neither http nor https',
};

export function refusal(code: keyof typeof REFUSALS): Error {
  return Object.assign(new TypeError(`The redirect cannot be followed: ${REFUSALS[code]}`), { code });
}

/** Makes the last response say what fetch's would. */
export function markRedirected(response: { url?: string }, url: string): void {
  withFields(response, { redirected: true, url: response.url || withoutPrivateParts(new URL(url)) });
}
