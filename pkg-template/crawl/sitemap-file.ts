// One sitemap file, from the web or from a disk: bytes in, entries out.

import { ContentError } from 'forbear';
import type { SitemapEntry } from '../types/crawl.d.ts';
import { httpUrl } from './http-url.ts';
import { type Format, PlainFormat, type RawEntry, XmlFormat } from './sitemap-formats.ts';
import { sitemapText } from './sitemap-text.ts';

const MAX_ENTRIES = 50_000;
/** Each relative link repeats its base, so a small file could otherwise fill the memory. */
const MAX_CHARACTERS = 50_000_000;

export interface SitemapFile {
  pages: SitemapEntry[];
  /** The files that an index lists. */
  sitemaps: string[];
  /** A sentence on the entries that were left out, if any were. */
  leftOut: string | undefined;
}

export function emptySitemap(): SitemapFile {
  return { pages: [], sitemaps: [], leftOut: undefined };
}

/**
 * Only the entries are kept, not the file. `url` is the file's own, against which relative links are resolved. The
 * entries go into `file` as they come, so the caller has those of a file that is cut short too.
 * @throws {ContentError} if the file is no sitemap, is cut short, or is past the protocol's limits.
 */
export async function parseSitemap(
  bytes: ReadableStream<Uint8Array>,
  url?: string,
  file = emptySitemap(),
): Promise<SitemapFile> {
  const { pages, sitemaps } = file;
  const unusable: number[] = [];
  let [count, characters] = [0, 0];

  function add({ kind, location, lastModified, bases }: RawEntry, base?: string): void {
    if (++count > MAX_ENTRIES)
      throw new ContentError('The file has more than the 50,000 entries that a sitemap may have');
    const href = location && resolve(location, base, bases);
    characters += (href ?? '').length;
    if (characters > MAX_CHARACTERS) throw new ContentError("The file's URLs come to more than 50 million characters");
    if (!href) unusable.push(count);
    else if (kind === 'sitemap') sitemaps.push(href);
    else pages.push({ url: href, lastModified });
  }

  let format: Format | undefined;
  for await (const chunk of sitemapText(bytes)) {
    const text = format ? chunk : chunk.trimStart();
    if (!text) continue;
    format ??= text.startsWith('<') ? new XmlFormat((entry) => add(entry, url)) : new PlainFormat(add);
    format.write(text);
  }
  if (!format) throw new ContentError('The file is empty');
  format.end();

  if (count > 0 && pages.length + sitemaps.length === 0)
    throw new ContentError('The file is not a sitemap: it lists no http(s) URL');
  if (unusable.length === 0) return file;
  const leftOut = `No valid http(s) URL is in ${unusable.length} of the ${count} entries, first in entry ${unusable[0]}`;
  return { pages, sitemaps, leftOut };
}

function resolve(location: string, base: string | undefined, feedBases?: string[]): string | undefined {
  // The URL parser would join the parts around a tab or a line break, and keep the mark of a wrong charset.
  if (/[\t\r\n\uFFFD]/.test(location)) return undefined;
  if (feedBases) return [...feedBases, location].reduce((outer, inner) => httpUrl(inner, outer)?.href, base);
  // `example.com/a` is more likely to lack its scheme than to be relative.
  return httpUrl(location, location.startsWith('/') ? base : undefined)?.href;
}
