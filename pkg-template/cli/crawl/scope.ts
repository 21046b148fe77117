// Which URLs belong to a crawl.

import { parseRobots } from 'forbear';
import { spellingOf } from '../collect/rules.ts';
import { usageError } from '../failure.ts';
import type { Flags } from '../flags/parse.ts';
import { isPath, urlFrom } from '../flags/url.ts';

export class Scope {
  readonly starts: string[];
  /** By start URL, the folders under which links are followed. */
  readonly #folders = new Map<string, string>();
  readonly #isIncluded: (url: string) => boolean;
  readonly #isExcluded: (url: string) => boolean;

  constructor(written: string[], { includePaths, exclude = [] }: Flags) {
    this.starts = written.map(startFrom);
    for (const start of this.starts) this.#folders.set(start, folderOf(start));
    this.#isIncluded = includePaths ? matcherOf(includePaths) : () => true;
    this.#isExcluded = matcherOf(exclude);
  }

  get origins(): string[] {
    return [...new Set([...this.#folders.values()].map((folder) => new URL(folder).origin))];
  }

  has(url: string): boolean {
    const spelling = spellingOf(url);
    const isInside = [...this.#folders.values()].some((folder) => spelling.startsWith(folder));
    return isInside && this.#isIncluded(url) && !this.#isExcluded(url);
  }

  /** When a start URL redirects within the same site, its target becomes a start too. */
  move(start: string, target: string, mayChangeOrigin: boolean): boolean {
    const [from, to] = [new URL(start), new URL(target)];
    if (from.origin !== to.origin && !(mayChangeOrigin && isSameSite(from, to))) return false;
    const folder = to.origin + new URL(this.#folders.get(start) ?? folderOf(start)).pathname;
    // `/docs` turns out to be a folder. But `/docs/` that leads to `/docs/v2/` is still all of `/docs/`.
    const isKept = spellingOf(target).startsWith(folder) && to.pathname !== `${from.pathname}/`;
    this.#folders.delete(start);
    this.#folders.set(target, isKept ? folder : folderOf(target));
    return true;
  }
}

function startFrom(text: string): string {
  if (isPath(text)) throw usageError('crawl starts at a URL such as https://example.com/docs/, not at a path');
  const url = urlFrom(text);
  if (url.username || url.password) throw usageError('crawl takes credentials with -u, not in a URL');
  url.hash = '';
  return url.href;
}

function folderOf(url: string): string {
  return spellingOf(new URL('.', url).href);
}

/** The same but for `www.`, or for a move from http to https. */
function isSameSite(from: URL, to: URL): boolean {
  const [before, after] = [from, to].map(({ host }) => host.replace(/^www\./, ''));
  return before === after && (to.protocol === 'https:' || from.protocol === 'http:');
}

/** The patterns are those of robots.txt, so its matcher reads them. */
function matcherOf(patterns: string[]): (url: string) => boolean {
  if (patterns.length === 0) return () => false;
  const rules = parseRobots(['User-agent: *', ...patterns.map((pattern) => `Disallow: ${pattern}`)].join('\n'));
  return (url) => !rules.allows(url, 'forbear');
}
