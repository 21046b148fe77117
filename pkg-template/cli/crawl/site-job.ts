// `forbear crawl URL...` on one machine.
//
// Each depth is finished before the next begins. So a page's depth is that of its shortest path, however slow that is,
// and a limit leaves out the farthest pages. The journal holds a page's links before any flag has filtered them, so a
// later run with wider limits goes on from there.

import type { Collection } from '../collect/collection.ts';
import type { Job } from '../collect/job.ts';
import type { Flags } from '../flags/parse.ts';
import { Crawler } from './crawler.ts';
import { LocalFrontier } from './local-frontier.ts';
import type { Page } from './page.ts';

/** A bound on the pages that are held unpacked. */
const MOST_AT_ONCE = 5000;

export class SiteJob implements Job {
  readonly form = 'crawl';
  readonly hasHostFolders: boolean;
  readonly followsLinks = true;
  readonly #frontier = new LocalFrontier();
  readonly #crawler: Crawler;

  constructor(urls: string[], flags: Flags) {
    this.#crawler = new Crawler(urls, flags, this.#frontier);
    this.hasHostFolders = this.#crawler.scope.origins.length > 1;
  }

  get length(): Job['length'] {
    return { entries: this.#frontier.taken + Math.min(this.#frontier.waiting, this.#room), isExact: false };
  }

  get #room(): number {
    return this.#crawler.limits.pages - (this.#frontier.taken - this.#frontier.uncounted);
  }

  async run(collection: Collection): Promise<void> {
    const crawler = this.#crawler;
    crawler.collection = collection;
    for (const start of crawler.scope.starts) this.#frontier.add(start, undefined, 0);
    await this.#crawlTo(0);
    // Only now is it known where the starts' redirects end.
    for (const origin of this.#room > 0 ? crawler.scope.origins : []) await crawler.readSitemaps(origin);
    await this.#crawlTo(crawler.limits.depth);
    const hasMore = (most: number): boolean => this.#frontier.take(1, most).length > 0;
    if (hasMore(crawler.limits.depth)) crawler.limitMet = 'pages';
    else if (hasMore(Infinity)) crawler.limitMet ??= 'depth';
  }

  warnings(): Iterable<string> {
    return this.#crawler.warnings();
  }

  async #crawlTo(depth: number): Promise<void> {
    while (this.#room > 0) {
      const pages = this.#frontier.take(Math.min(this.#room, MOST_AT_ONCE), depth);
      if (pages.length === 0) return;
      await this.#visit(pages);
    }
  }

  async #visit(pages: Page[]): Promise<void> {
    const crawler = this.#crawler;
    const { journal } = crawler.collection.parts.files;
    for await (const result of crawler.fetch(pages)) {
      const page = result.item as Page;
      const links = await crawler.record(page, result);
      if (links) journal?.note(page.id, { links });
      if (!journal) await crawler.follow(page, result.outcome, links);
    }
    // The journal also knows the pages that were skipped. In this order, a limit picks the same pages on every run.
    for (const page of journal ? pages : []) {
      const record = journal?.peek(page.id);
      if (record && record.category !== 'not-found') await crawler.follow(page, record, record.links);
    }
  }
}
