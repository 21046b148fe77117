// `forbear crawl URL...`.
//
// Each depth is finished before the next begins. So a page's depth is that of its shortest path, however slow that is,
// and a limit leaves out the farthest pages. The journal holds a page's links before any flag has filtered them, so a
// later run with wider limits goes on from there.

import { join } from 'node:path';
import type { CollectResult, Outcome } from 'forbear';
import type { PlainResponse } from '../../platform/plain-fetch.ts';
import { type Collection, REDIRECTS } from '../collect/collection.ts';
import type { Job } from '../collect/job.ts';
import type { Flags } from '../flags/parse.ts';
import { mayHoldSecret } from '../flags/request.ts';
import { DEFAULT_DEPTH, DEFAULT_MAX_PAGES, DEFAULT_MAX_REDIRECTS } from '../flags/values.ts';
import type { Item } from '../list/entries.ts';
import { sitemapEntries } from '../list/sitemap.ts';
import { count, grouped } from '../wording.ts';
import { Frontier, type Page } from './frontier.ts';
import { Scope } from './scope.ts';
import { linksFrom, linksIn, readVisit, type Visit } from './visit.ts';

/** A sitemap is one link from the start, and its pages are two. */
const SITEMAP_DEPTH = 2;
/** A bound on the pages that are held unpacked. */
const MOST_AT_ONCE = 5000;

export class SiteJob implements Job {
  readonly hasHostFolders: boolean;
  readonly followsLinks = true;
  readonly #flags: Flags;
  readonly #limits: { depth: number; pages: number; redirects: number };
  readonly #scope: Scope;
  readonly #frontier = new Frontier();
  /** For each target of a redirect, the URLs that led to it. */
  readonly #hops = new Map<string, string[]>();
  /** Redirects and forbidden URLs, which are no pages. */
  #uncounted = 0;
  #isSitemapCut = false;
  #limitMet: string | undefined;
  #collection!: Collection;

  constructor(urls: string[], flags: Flags) {
    const { depth = DEFAULT_DEPTH, maxPages = DEFAULT_MAX_PAGES, maxRedirs = DEFAULT_MAX_REDIRECTS } = flags;
    this.#flags = flags;
    this.#limits = { depth, pages: maxPages, redirects: maxRedirs };
    this.#scope = new Scope(urls, flags);
    this.hasHostFolders = this.#scope.origins.length > 1;
  }

  get length(): Job['length'] {
    return { entries: this.#frontier.taken + Math.min(this.#frontier.waiting, this.#room), isExact: false };
  }

  get #room(): number {
    return this.#limits.pages - (this.#frontier.taken - this.#uncounted);
  }

  async run(collection: Collection): Promise<void> {
    this.#collection = collection;
    for (const start of this.#scope.starts) this.#frontier.add(start, undefined, 0);
    await this.#crawlTo(0);
    // Only now is it known where the starts' redirects end.
    if (this.#limits.depth >= SITEMAP_DEPTH && this.#room > 0) {
      for (const origin of this.#scope.origins) await this.#readSitemaps(origin);
    }
    await this.#crawlTo(this.#limits.depth);
    const { depth, pages } = this.#limits;
    const hasMore = (most: number): boolean => this.#frontier.take(1, most).length > 0;
    if (this.#isSitemapCut || hasMore(depth)) this.#limitMet = `${count(pages, 'page')}; --max-pages`;
    else if (hasMore(Infinity)) this.#limitMet = `${count(depth, 'link')} from the start; --depth`;
  }

  *warnings(): Generator<string, void> {
    if (this.#limitMet) yield `links were left at the limit of ${this.#limitMet} raises it`;
  }

  async #crawlTo(depth: number): Promise<void> {
    while (this.#room > 0) {
      const pages = this.#frontier.take(Math.min(this.#room, MOST_AT_ONCE), depth);
      if (pages.length === 0) return;
      await this.#visit(pages);
    }
  }

  async #visit(pages: Page[]): Promise<void> {
    const { journal, bodies } = this.#collection.parts.files;
    const read = (response: PlainResponse): Promise<Visit> => readVisit(response, bodies);
    // A redirect's target is a link like any other: it may be outside the crawl, or have been fetched already.
    for await (const result of this.#collection.fetch(pages, { read, redirect: 'manual', acceptStatuses: REDIRECTS })) {
      const page = result.item as Page;
      const links = await this.#record(page, result);
      if (links) journal?.note(page.id, { links });
      if (!journal) await this.#follow(page, result.outcome, links);
    }
    // The journal also knows the pages that were skipped. In this order, a limit picks the same pages on every run.
    for (const page of journal ? pages : []) {
      const record = journal?.peek(page.id);
      if (record && record.category !== 'not-found') await this.#follow(page, record, record.links);
    }
  }

  /** Gives the links of a result that is ok. */
  async #record(page: Page, result: CollectResult<Item, Visit>): Promise<string[] | undefined> {
    const [collection, { outcome }] = [this.#collection, result];
    if (!result.ok) {
      if (outcome.category === 'robots' && outcome.reason === 'not-retryable' && page.from !== undefined) {
        collection.parts.files.journal?.note(page.id, {});
        collection.tally.forbiddenLinks++;
        this.#uncounted++;
      } else await collection.fail(page, result, page.from ? `from ${shown(page.from)}` : 'start');
      return undefined;
    }
    if ('targets' in result.value) {
      collection.tally.redirects++;
      return result.value.targets;
    }
    const { file } = (await collection.keep(page, outcome, result.value.keep)) as { file: string };
    const origins = [new URL(page.url).origin, ...this.#scope.origins];
    const links = linksIn(join(this.#flags.outDir as string, file), result.value);
    return links.filter((link) => origins.some((origin) => link.startsWith(`${origin}/`)));
  }

  async #follow(page: Page, outcome: Outcome, links: string[] = []): Promise<void> {
    if (!REDIRECTS.includes(outcome.status ?? 0)) {
      for (const link of links) if (this.#scope.has(link)) this.#frontier.add(link, page.url, page.depth + 1);
      return;
    }
    this.#uncounted++;
    const problem = this.#followRedirect(page, links[0]);
    if (problem) await this.#collection.failEntry({ line: 0, problem: `${shown(page.url)} ${problem}` });
  }

  /** Says why not, if the user would miss the page. */
  #followRedirect({ url, from, depth }: Page, target: string | undefined): string | undefined {
    if (target === undefined) return 'redirects to no http(s) URL';
    const chain = [...(this.#hops.get(url) ?? []), url];
    if (chain.includes(target)) return 'redirects in a circle';
    if (chain.length > this.#limits.redirects)
      return `is past the limit of ${grouped(this.#limits.redirects)} redirects`;
    if (from === undefined && !this.#scope.move(url, target, !mayHoldSecret(this.#flags))) {
      return `redirects to another origin; to crawl that, start at ${shown(target)}`;
    }
    if (from !== undefined && !this.#scope.has(target)) return undefined;
    this.#hops.set(target, chain);
    this.#frontier.addTarget(target, from, depth);
    return undefined;
  }

  async #readSitemaps(origin: string): Promise<void> {
    const { client, sitemapsOf, request } = this.#collection.parts;
    const isWanted = (url: string): boolean => url.startsWith(`${origin}/`);
    const init = { headers: request.headers };
    const named = linksFrom(await sitemapsOf(origin, init), origin).filter(isWanted);
    const sitemaps = named.length > 0 ? named : [`${origin}/sitemap.xml`];
    const requests = { isWanted, init };
    let found = 0;
    for await (const entry of sitemapEntries(client, { pages: [], sitemaps }, requests)) {
      if ('url' in entry) {
        const [url] = linksFrom([entry.url]);
        if (url === undefined || !this.#scope.has(url)) continue;
        if (this.#frontier.add(url, sitemaps[0], SITEMAP_DEPTH)) found++;
        // Indexes can list far more than the crawl may fetch, and each entry is held until its turn.
        if (found > this.#limits.pages) break;
      } else if (entry.outcome?.nextEligibleAt != null && (named.length > 0 || found > 0)) {
        await this.#collection.failEntry(entry);
      } else if (named.length > 0) this.#collection.parts.log.error(`warning: ${entry.problem}`);
    }
    this.#isSitemapCut ||= found > this.#limits.pages;
  }
}

function shown(url: string): string {
  return url.split('?', 1)[0] as string;
}
