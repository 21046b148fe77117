// What a crawl does with each page: keeping it, and choosing which of its links to follow.

import { join } from 'node:path';
import type { CollectResult, Outcome } from 'forbear';
import { trapAbove } from '#bindings';
import type { List } from '../../bullmq/list.ts';
import type { PlainResponse } from '../../platform/plain-fetch.ts';
import { type Collection, REDIRECTS } from '../collect/collection.ts';
import { digest } from '../collect/digest.ts';
import { spellingOf } from '../collect/rules.ts';
import type { Flags } from '../flags/parse.ts';
import { mayHoldSecret } from '../flags/request.ts';
import { DEFAULT_DEPTH, DEFAULT_MAX_PAGES, DEFAULT_MAX_REDIRECTS } from '../flags/values.ts';
import type { Item } from '../list/entries.ts';
import { sitemapEntries } from '../list/sitemap.ts';
import { hasJar } from '../transport/cookies.ts';
import { count, grouped, shownUrl } from '../wording.ts';
import type { Frontier, Page } from './page.ts';
import { Scope } from './scope.ts';
import { linksFrom, linksIn, readVisit, type Visit } from './visit.ts';

/** A sitemap is one link from the start, and its pages are two. */
const SITEMAP_DEPTH = 2;
const MOST_TRAPS_NAMED = 5;

export type Visited = CollectResult<Item, Visit>;

export class Crawler {
  readonly limits: { depth: number; pages: number; redirects: number };
  readonly scope: Scope;
  /** The limit at which links were left. */
  limitMet: 'depth' | 'pages' | undefined;
  collection!: Collection;
  readonly #flags: Flags;
  readonly #frontier: Frontier;
  readonly #traps = new Set<string>();

  constructor(urls: string[], flags: Flags, frontier: Frontier) {
    const { depth = DEFAULT_DEPTH, maxPages = DEFAULT_MAX_PAGES, maxRedirs = DEFAULT_MAX_REDIRECTS } = flags;
    this.limits = { depth, pages: maxPages, redirects: maxRedirs };
    this.scope = new Scope(urls, flags);
    this.#flags = flags;
    this.#frontier = frontier;
  }

  *warnings(): Generator<string, void> {
    for (const trap of [...this.#traps].slice(0, MOST_TRAPS_NAMED)) {
      yield `${trap} is a trap: it serves the same relative links at every path below it, so those were not followed further`;
    }
    if (this.#traps.size > MOST_TRAPS_NAMED) yield `and ${count(this.#traps.size - MOST_TRAPS_NAMED, 'more trap')}`;
    const { depth, pages } = this.limits;
    const limit =
      this.limitMet === 'pages'
        ? `${count(pages, 'page')}; --max-pages`
        : `${count(depth, 'link')} from the start; --depth`;
    if (this.limitMet) yield `links were left at the limit of ${limit} raises it`;
  }

  fetch(pages: Page[] | List): AsyncIterable<Visited> {
    const read = (response: PlainResponse): Promise<Visit> => readVisit(response, this.collection.parts.files.bodies);
    // A redirect's target is a link like any other: it may be outside the crawl, or have been fetched already.
    return this.collection.fetch(pages, { read, redirect: 'manual', acceptStatuses: REDIRECTS });
  }

  /** Gives the links of a result that is ok. */
  async record(page: Page, result: Visited): Promise<string[] | undefined> {
    const [{ collection }, { outcome }] = [this, result];
    if (!result.ok) {
      if (outcome.category === 'robots' && outcome.reason === 'not-retryable' && page.from !== undefined) {
        collection.parts.files.journal?.note(page.id, {});
        collection.tally.forbiddenLinks++;
        this.#frontier.uncount();
      } else await collection.fail(page, result, page.from ? `from ${this.#shown(page.from)}` : 'start');
      return undefined;
    }
    if ('targets' in result.value) {
      collection.tally.redirects++;
      collection.tally.addRedirect(shownUrl(result.value.targets[0] ?? page.url, {}));
      return result.value.targets;
    }
    const { file } = (await collection.keep(page, result, result.value.keep)) as { file: string };
    const origins = [new URL(page.url).origin, ...this.scope.origins];
    const { links, leftOut } = linksIn(join(this.#flags.outDir as string, file), result.value);
    if (leftOut) collection.parts.log.error(`warning: ${this.#shown(page.url)}: ${leftOut}`);
    return links.filter((link) => origins.some((origin) => link.startsWith(`${origin}/`)));
  }

  async follow(page: Page, outcome: Outcome, links: string[] = []): Promise<void> {
    if (!REDIRECTS.includes(outcome.status ?? 0)) {
      this.#followLinks(page, links);
      return;
    }
    this.#frontier.uncount();
    const problem = await this.#followRedirect(page, links[0]);
    if (problem) await this.collection.failEntry({ line: 0, problem: `${this.#shown(page.url)} ${problem}` });
  }

  /** False if the redirect leaves the site. */
  moveScope(start: string, target: string): boolean {
    return this.scope.move(start, target, !mayHoldSecret(this.#flags));
  }

  async readSitemaps(origin: string): Promise<void> {
    if (this.limits.depth < SITEMAP_DEPTH) return;
    const { client, sitemapsOf, request, log } = this.collection.parts;
    const isWanted = (url: string): boolean => url.startsWith(`${origin}/`);
    const init = { headers: request.headers };
    const named = linksFrom(await sitemapsOf(origin, init), origin).filter(isWanted);
    const sitemaps = named.length > 0 ? named : [`${origin}/sitemap.xml`];
    let found = 0;
    for await (const entry of sitemapEntries(client, { pages: [], sitemaps }, { isWanted, init })) {
      if ('url' in entry) {
        const [url] = linksFrom([entry.url]);
        if (url === undefined || !this.scope.has(url)) continue;
        if (this.#frontier.add(url, sitemaps[0], SITEMAP_DEPTH)) found++;
        // Indexes can list far more than the crawl may fetch, and each entry is held until its turn.
        if (found > this.limits.pages) break;
      } else if (entry.outcome?.nextEligibleAt != null && (named.length > 0 || found > 0)) {
        await this.collection.failEntry(entry);
      } else if (named.length > 0 || found > 0) log.error(`warning: ${entry.problem}`);
    }
    if (found > this.limits.pages) this.limitMet = 'pages';
  }

  /** In a trap, the links that lead further down are left out. */
  #followLinks({ url, depth, parentFolders }: Page, links: string[]): void {
    const folder = new URL('.', url);
    const folderBelow = (link: string): string =>
      link.startsWith(folder.href) ? (/^[^?]*\//.exec(link.slice(folder.href.length))?.[0] ?? '') : '';
    const below = [...new Set(links.map(folderBelow))].filter(Boolean).sort().join('\n');
    const folders = below && digest(below);
    // A real folder may have children that are named as its ancestors are, but then its parent's children differ.
    const trap = folders === parentFolders ? trapAbove(folder.pathname, below) : undefined;
    if (trap !== undefined) this.#traps.add(folder.origin + trap);
    for (const link of links.filter((link) => this.scope.has(link))) {
      if (!folderBelow(link)) this.#frontier.add(link, url, depth + 1);
      else if (trap === undefined) this.#frontier.add(link, url, depth + 1, folders);
    }
  }

  /** Queues a redirect's target. If it cannot be followed and the user would miss the page, this gives the reason. */
  async #followRedirect(
    { url, from, depth, hops = [], parentFolders }: Page,
    target: string | undefined,
  ): Promise<string | undefined> {
    if (target === undefined) return 'redirects to no http(s) URL';
    const chain = [...hops, url];
    const visits = chain.filter((hop) => hop === target).length;
    // A page may set a cookie and send the client back, so with a jar each URL of a circle gets a second visit.
    if (visits > (hasJar(this.#flags) ? 1 : 0)) {
      return `redirects in a circle${hasJar(this.#flags) ? '' : '; if it needs a cookie, -c FILE keeps them'}`;
    }
    if (chain.length > this.limits.redirects) return `is past the limit of ${grouped(this.limits.redirects)} redirects`;
    if (from === undefined) {
      if (!this.moveScope(url, target))
        return `redirects to another origin; to crawl that, start at ${this.#shown(target)}`;
      await this.#frontier.noteMove?.(url, target);
    } else if (!this.scope.has(target)) return undefined;
    // A server may also redirect from one spelling of a URL to another.
    const isRepeat = chain.some((hop) => spellingOf(hop) === spellingOf(target));
    const id = digest(visits > 0 ? `${target} again` : target);
    this.#frontier.addTarget({ url: target, id, from, depth, hops: chain, parentFolders }, isRepeat);
    return undefined;
  }

  #shown(url: string): string {
    return shownUrl(url, this.#flags);
  }
}
