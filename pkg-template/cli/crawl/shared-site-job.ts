// `forbear crawl URL... --queue NAME`. The shared list keeps the order by depth and the limits, for all processes.

import { itemDigest } from '#bindings';
import { type Entry, entryOf } from '../../bullmq/entries.ts';
import type { List } from '../../bullmq/list.ts';
import type { Amendment } from '../../bullmq/member.ts';
import type { Collection } from '../collect/collection.ts';
import { digest } from '../collect/digest.ts';
import type { Job } from '../collect/job.ts';
import type { Flags } from '../flags/parse.ts';
import { Crawler } from './crawler.ts';
import type { Frontier, NewPage, Page } from './page.ts';

type StoredPage = Pick<NewPage, 'url' | 'id'> & { data: Omit<NewPage, 'url' | 'id'> };

export class SharedSiteJob implements Job, Frontier {
  readonly form = 'crawl';
  readonly hasHostFolders: boolean;
  readonly followsLinks = true;
  readonly length = undefined;
  readonly #crawler: Crawler;
  /** What the latest page has led to. It is stored together with that page's result. */
  #amendment: Amendment = { added: [], isUncounted: false };
  /** The digests in that amendment. */
  readonly #amended = new Set<string>();
  #queue!: List;
  /** The moves of the scope that this process has made too. */
  readonly #moves = new Set<string>();

  constructor(urls: string[], flags: Flags) {
    this.#crawler = new Crawler(urls, flags, this);
    this.hasHostFolders = this.#crawler.scope.origins.length > 1;
  }

  async run(collection: Collection): Promise<void> {
    const [crawler, queue] = [this.#crawler, collection.parts.queue as List];
    [crawler.collection, this.#queue] = [collection, queue];
    // JSON has no infinity.
    const finite = (most: number): number => Math.min(most, Number.MAX_SAFE_INTEGER);
    queue.settings.limits = { depth: finite(crawler.limits.depth), pages: finite(crawler.limits.pages) };
    const { active, done } = await queue.status();
    if (active === 0 && done > 0) await this.#readSitemapsAgain();
    await queue.add(crawler.scope.starts, (url) => stagedEntry(url as string, undefined, 0));
    const sitemapOrigins = new Set<string>();
    let [line, knownDepth] = [0, 0];
    for await (const result of crawler.fetch(queue)) {
      const { url, id, data } = result.item as unknown as StoredPage;
      const page: Page = { url, id, ...data, line: ++line };
      // The scope moves only at the starts, so it is final once the next depth has begun.
      if (knownDepth === 0 || page.depth === 0) await this.#learnMoves();
      knownDepth = page.depth;
      this.#beginAmendment();
      await crawler.follow(page, result.outcome, await crawler.record(page, result));
      // The sitemaps are part of the start's work, so they are read again if this process dies.
      const { origin } = new URL(url);
      if (page.from === undefined && !this.#amendment.isUncounted && !sitemapOrigins.has(origin)) {
        sitemapOrigins.add(origin);
        await crawler.readSitemaps(origin);
      }
      queue.settings.amendments.set(result.item as object, this.#amendment);
    }
    crawler.limitMet ??= queue.settings.limitMet;
  }

  warnings(): Iterable<string> {
    return this.#crawler.warnings();
  }

  add(url: string, from: string | undefined, depth: number, parentFolders?: string): boolean {
    const entry = stagedEntry(url, from, depth, parentFolders);
    if (this.#amended.has(entry[0])) return false;
    this.#amended.add(entry[0]);
    this.#amendment.added.push(entry);
    return true;
  }

  addTarget(page: NewPage, isRepeat: boolean): void {
    this.#amendment.added.push(pageEntry(page, isRepeat));
  }

  uncount(): void {
    this.#amendment.isUncounted = true;
  }

  async noteMove(start: string, target: string): Promise<void> {
    const move = JSON.stringify([start, target]);
    this.#moves.add(move);
    await this.#queue.notes(move);
  }

  #beginAmendment(): void {
    this.#amendment = { added: [], isUncounted: false };
    this.#amended.clear();
  }

  /** An earlier run may have failed to get them, or have had narrower limits. */
  async #readSitemapsAgain(): Promise<void> {
    await this.#learnMoves();
    for (const origin of this.#crawler.scope.origins) await this.#crawler.readSitemaps(origin);
    await this.#queue.add(this.#amendment.added, (entry) => entry as Entry);
  }

  async #learnMoves(): Promise<void> {
    for (const move of await this.#queue.notes()) {
      if (!this.#moves.has(move)) this.#crawler.moveScope(...(JSON.parse(move) as [string, string]));
      this.#moves.add(move);
    }
  }
}

/** Pages are told apart by their normalised URLs, because each spelling has its own id. */
function pageEntry({ url, id, ...data }: NewPage, isRepeat: boolean): Entry {
  const [byId, origin, json] = entryOf({ url, id, data });
  return [isRepeat ? byId : itemDigest(undefined, url), origin, json];
}

function stagedEntry(url: string, from: string | undefined, depth: number, parentFolders?: string): Entry {
  const [key, origin, json] = pageEntry({ url, id: digest(url), from, depth, parentFolders }, false);
  return [key, origin, json, depth];
}
