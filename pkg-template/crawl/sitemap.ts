// The pages of a sitemap on the web: fetching each file, and following indexes.

import type { Client, ContentError, FetchInit, Outcome } from 'forbear';
import type { SitemapEntry, SitemapFailure } from '../types/crawl.d.ts';
import { httpUrl } from './http-url.ts';
import { emptySitemap, parseSitemap, type SitemapFile } from './sitemap-file.ts';

/** The protocol allows one index above a sitemap, but sites nest them. */
const MAX_NESTED_INDEXES = 5;

export async function* sitemap(client: Client, url: string | URL): AsyncGenerator<SitemapEntry, void, undefined> {
  const start = httpUrl(String(url));
  if (!start) throw new TypeError("The sitemap's url must be an absolute http(s) URL");
  yield* readSitemaps(client, [start.href]);
}

export interface SitemapRequests {
  /** Sent for each file. */
  init?: Pick<FetchInit, 'headers' | 'retry'>;
  /** Whether to read a file. By default all are read. */
  isWanted?(url: string): boolean;
}

/** The pages of several sitemaps, such as those that a robots.txt or a local index lists. Each file is read once. */
export async function* readSitemaps(
  client: Client,
  urls: string[],
  { init, isWanted }: SitemapRequests = {},
): AsyncGenerator<SitemapEntry, void, undefined> {
  const seen = new Set<string>();
  const failures: SitemapFailure[] = [];

  async function* visit(url: string, indexesAbove: number): AsyncGenerator<SitemapEntry, void, undefined> {
    if (seen.has(url) || isWanted?.(url) === false) return;
    seen.add(url);
    // All of the file is read within the attempt, so the consumer holds no permit and a retry repeats no entry.
    const tries: SitemapFile[] = [];
    const read = (response: Response): Promise<SitemapFile> => {
      tries.push(emptySitemap());
      return parseSitemap(response.body ?? new Blob().stream(), response.url || url, tries.at(-1));
    };
    const result = await client.request(url, { ...init, read });
    if (!result.ok)
      failures.push(failure(result.outcome, describe(result.outcome, result.error), { cause: result.error }));
    const { pages, sitemaps, leftOut } = result.ok ? result.value : longestPart(tries, result.error);
    if (leftOut) failures.push(failure(result.outcome, leftOut));
    yield* pages;
    if (indexesAbove < MAX_NESTED_INDEXES) for (const child of sitemaps) yield* visit(child, indexesAbove + 1);
    else if (sitemaps.length > 0) {
      failures.push(failure(result.outcome, `Indexes are nested more than ${MAX_NESTED_INDEXES} deep`));
    }
  }

  for (const url of urls) yield* visit(url, 0);
  const [first] = failures;
  if (!first) return;
  const others = failures.length > 1 ? ` (the first of ${failures.length} failures)` : '';
  throw new AggregateError(failures, first.message + others);
}

/** The most that was read of a file that never came whole. One that was refused, as for its size, gives nothing. */
function longestPart(tries: SitemapFile[], error: unknown): SitemapFile {
  const isRefused = error instanceof Error && error.name === 'ContentError' && !(error as ContentError).retry;
  const size = ({ pages, sitemaps }: SitemapFile): number => pages.length + sitemaps.length;
  return (isRefused ? [] : tries).reduce((most, file) => (size(file) > size(most) ? file : most), emptySitemap());
}

/** An outcome's URL has no query string or credentials. */
function failure(outcome: Outcome, why: string, options?: ErrorOptions): SitemapFailure {
  return Object.assign(new Error(`Sitemap ${outcome.url}: ${why}`, options), { outcome });
}

function describe({ reason, category, status }: Outcome, error: unknown): string {
  if (error instanceof Error && error.name === 'ContentError') return error.message;
  const details = [reason, category, status && `status ${status}`].filter(Boolean);
  return `The request failed (${details.join(', ')})`;
}
