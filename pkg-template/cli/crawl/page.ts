// A crawl's pages, and where it keeps those that have yet to be fetched.

export interface NewPage {
  url: string;
  id: string;
  /** How many links lie between a start and it. */
  depth: number;
  /** What led to it; nothing for a start. */
  from: string | undefined;
  /** The URLs that redirected to it, in order. */
  hops?: string[] | undefined;
  /** Set if a page in a folder above linked to it. It is a digest of the subfolders that this parent page linked to. */
  parentFolders?: string | undefined;
}

export interface Page extends NewPage {
  /** Counts the crawl's URLs from 1. */
  line: number;
}

export interface Frontier {
  /** False if the URL is known to have been added before. */
  add(url: string, from: string | undefined, depth: number, parentFolders?: string): boolean;
  /** For the target of a redirect. A repeat is fetched although its URL has been. */
  addTarget(page: NewPage, isRepeat: boolean): void;
  /** The latest page was a redirect or a forbidden URL, which does not count towards --max-pages. */
  uncount(): void;
  /** A start has redirected, and the crawl's scope has moved with it. */
  noteMove?(start: string, target: string): Promise<void>;
}
