// One URL's entry in the `cache` option: finding it, and making it from a response that the caller reads too.

import type { ResponseCache } from '../types/index.d.ts';
import { Part } from './body-parts.ts';
import { joinChunks } from './bytes.ts';
import { cloneOf } from './clones.ts';
import { KEEP_GZIP, withFields } from './response-marks.ts';

/** Holds the URL that a redirect led to. The Cache API does not keep that, and a page's links are relative to it. */
const FINAL_URL = 'x-forbear-url';
/** An HTTP cache, such as a Worker's, would refuse a response for these, or let it expire. */
const DROPPED_HEADERS = [
  'set-cookie',
  'vary',
  'expires',
  'age',
  'pragma',
  'transfer-encoding',
  'content-length',
  FINAL_URL,
];
const NEVER_EXPIRES = 'public, max-age=315360000';

export class CacheEntry {
  readonly #cache: ResponseCache;
  readonly #url: string;
  readonly #wantsRedirects: boolean;
  #copy: { part: Part; whole: Promise<Response | undefined> } | undefined;

  constructor(cache: ResponseCache, request: { url: string; wantsRedirects: boolean }) {
    this.#cache = cache;
    this.#url = request.url.replace(/#.*/s, '');
    this.#wantsRedirects = request.wantsRedirects;
  }

  async find(): Promise<Response | undefined> {
    const stored = await this.#cache.match(this.#key());
    const finalUrl = stored?.headers.get(FINAL_URL);
    if (!stored || (finalUrl && !this.#wantsRedirects)) return undefined;
    // A cache that is a Map gives the same response every time.
    const response = new Response(stored.body && (await stored.clone().arrayBuffer()), stored);
    response.headers.delete(FINAL_URL);
    return withFields(response, { url: finalUrl ?? this.#url, redirected: Boolean(finalUrl) });
  }

  /** Begins to read a copy of the body, whatever the caller does with its own. */
  copy(response: Response, mostBytes: number): void {
    // The copy is decoded as it arrives, so it is too late to ask for the gzip file itself.
    if (KEEP_GZIP in response) withFields(response, { [KEEP_GZIP]: undefined });
    const clone = cloneOf(response);
    const part = new Part(clone, undefined);
    this.#copy = { part, whole: storedForm(clone, part, mostBytes) };
  }

  /** Stores the copy once it is whole. */
  async put(): Promise<void> {
    const whole = await this.#copy?.whole;
    if (whole) await this.#cache.put(this.#key(), whole);
  }

  dropCopy(): void {
    this.#copy?.part.fail(undefined);
    this.#copy = undefined;
  }

  /** It has none of the request's headers, which may be credentials. */
  #key(): Request {
    const url = new URL(this.#url);
    url.username = url.password = '';
    return new Request(url);
  }
}

/** `undefined` if the body broke off or is too large. */
async function storedForm(response: Response, part: Part, mostBytes: number): Promise<Response | undefined> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for (let chunk = await part.next(); chunk; chunk = await part.next()) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > mostBytes) part.fail(undefined);
  }
  if (part.failure) return undefined;
  const headers = new Headers(response.headers);
  for (const name of DROPPED_HEADERS) headers.delete(name);
  headers.set('cache-control', NEVER_EXPIRES);
  if (response.redirected) headers.set(FINAL_URL, response.url);
  return new Response(bytes > 0 ? joinChunks(chunks) : null, { status: response.status, headers });
}

export function contentTypeOf(response: Response): string {
  return response.headers.get('content-type') ?? '';
}
