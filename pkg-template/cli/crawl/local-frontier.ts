// The URLs that wait for their turn in a crawl on one machine, nearest to the start first.

import { Backlog } from '../../collect/backlog.ts';
import { digest } from '../collect/digest.ts';
import { firstValues, spellingOf } from '../collect/rules.ts';
import type { Frontier, NewPage, Page } from './page.ts';

/** The last two are only for the target of a redirect. */
type Waiting = [
  from: string | null,
  url: string,
  parentFolders: string | null,
  id?: string,
  hops?: string[] | undefined,
];

export class LocalFrontier implements Frontier {
  taken = 0;
  uncounted = 0;
  waiting = 0;
  /** Most of a large site can wait at once, so its URLs are packed. */
  readonly #backlog = new Backlog();
  /** For each depth, the numbers of its URLs in the backlog. Those before `next` have been taken. */
  readonly #levels = new Map<number, { numbers: number[]; next: number }>();
  /** Compares a URL's depth with the one that it was first added at, and holds only digests. */
  readonly #compare = firstValues();
  /** Targets of redirects, with their depths. One may also be waiting a level further down. */
  readonly #targets = new Map<string, number>();

  /** A URL that was added before must have been at this depth or less. */
  add(url: string, from: string | undefined, depth: number, parentFolders?: string): boolean {
    const isNew = this.#compare(spellingOf(url), String(depth)) === 'new';
    if (isNew) this.#push([from ?? null, url, parentFolders ?? null], depth);
    return isNew;
  }

  /** Queues a redirect's target at the current depth, even if a link has queued it one level deeper. */
  addTarget({ url, id, from, depth, hops, parentFolders }: NewPage, isRepeat: boolean): void {
    const key = isRepeat ? id : spellingOf(url);
    if (this.#targets.has(key) || this.#compare(key, String(depth + 1)) === 'conflict') return;
    this.#targets.set(key, depth);
    this.#push([from ?? null, url, parentFolders ?? null, id, hops], depth);
  }

  uncount(): void {
    this.uncounted++;
  }

  /** Up to `count` new pages, all of the least depth that has any. */
  take(count: number, mostDepth: number): Page[] {
    const pages: Page[] = [];
    for (const [depth, level] of [...this.#levels].sort(([a], [b]) => a - b)) {
      if (depth > mostDepth || pages.length > 0) break;
      while (pages.length < count && level.next < level.numbers.length) {
        const [from, url, parentFolders, id, hops] = this.#backlog.take(
          level.numbers[level.next++] as number,
        ) as Waiting;
        this.waiting--;
        if (!hops && (this.#targets.get(spellingOf(url)) ?? depth) < depth) continue;
        pages.push({
          url,
          id: id ?? digest(url),
          line: ++this.taken,
          depth,
          from: from ?? undefined,
          hops,
          parentFolders: parentFolders ?? undefined,
        });
      }
      if (level.next === level.numbers.length) this.#levels.delete(depth);
    }
    return pages;
  }

  #push(entry: Waiting, depth: number): void {
    const level = this.#levels.get(depth) ?? { numbers: [], next: 0 };
    this.#levels.set(depth, level);
    level.numbers.push(this.#backlog.nextNumber);
    this.#backlog.push(entry, true);
    this.waiting++;
  }
}
