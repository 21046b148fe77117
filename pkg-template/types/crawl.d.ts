import type { Client } from './client.js';
import type { Outcome } from './outcome.js';

/**
 * The absolute URL of the `Link` header's `rel="next"`, or `null` if there is none or it has `results="false"`.
 * The body is left unread.
 *
 * @throws {ContentError} if there is such a link, but it is not an http(s) URL.
 */
export declare function nextLink(response: Response): string | null;

export interface Page {
  /** The body as text. Its charset is that of a BOM, the `Content-Type` or a `<meta>`, in that order, or else UTF-8. */
  html: string;
  /**
   * The absolute http(s) URLs that may be followed, each once, in the page's order and without fragments. It is empty
   * if the response is not HTML, or if `<meta name="robots">` or `X-Robots-Tag` says `nofollow`.
   */
  links: string[];
  /** Says so if the links came to more than 16 million characters, and the rest were left out. */
  leftOut?: string;
}

/**
 * Reads a page's text and its links to other pages.
 *
 * @example
 * const result = await client.request(url, { read: readPage });
 */
export declare function readPage(response: Response): Promise<Page>;

export interface SitemapEntry {
  /** An absolute http(s) URL. */
  url: string;
  /** The text of `<lastmod>`, or of a feed's date, such as `2026-01-15` or `2026-01-15T12:00:00Z`; `null` if there is none. */
  lastModified: string | null;
}

/** A file that `sitemap` could not read, or could read only in part. The message names it and says why. */
export interface SitemapFailure extends Error {
  /** How the request for the file ended. Its `reason` is `'ok'` if only some of the entries were left out. */
  readonly outcome: Outcome;
}

/**
 * The pages of a sitemap or a sitemap index, in XML or plain text, or of an RSS or Atom feed, gzipped or not. It can
 * be `collect`'s list.
 *
 * Each file is fetched through `client` when its first entry is asked for, and is read to its end before that entry is
 * given. So a slow consumer holds no permit and meets no time limit.
 *
 * @throws {AggregateError} after all the entries that could be had, if anything was left out. A file that is cut
 * short on every try gives its whole entries first. The `errors` are {@link SitemapFailure}s.
 * @example
 * for await (const result of client.collect(sitemap(client, 'https://example.com/sitemap.xml'))) console.log(result);
 */
export declare function sitemap(client: Client, url: string | URL): AsyncGenerator<SitemapEntry, void, undefined>;
