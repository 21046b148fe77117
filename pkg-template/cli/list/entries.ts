// What a list's lines turn into. No problem quotes its line, which may hold a secret.

import type { Outcome } from 'forbear';

export interface Item {
  line: number;
  /** Under --next, of a page after the line's first. */
  page?: number;
  url: string;
  id?: string;
  method?: string;
  headers?: Headers;
  body?: string;
}

export interface BadLine {
  /** 0 for a problem that is no line's. */
  line: number;
  problem: string;
  /** Of a sitemap's request that failed. */
  outcome?: Outcome | undefined;
}

export type Entry = Item | BadLine;

export const TOO_LONG = 'the line is longer than 1 MB';
export const NOT_UTF8 = 'the line is not UTF-8; save the list as UTF-8';

export function startsAsUrl(text: string): boolean {
  return /^https?:\/\//i.test(text);
}

/** Whether a URL's path ends with a file's extension. */
export function endsAsFile(url: string): boolean {
  return /^[^/]*\/\/[^/]*\/[^?#]*\.[a-z][a-z\d]{1,4}($|[?#])/i.test(url);
}

/** Whether text that is no URL may have been meant for one, and so is no heading. */
export function resemblesUrl(text: string): boolean {
  return /^\S*(\w\.\w|\/|:\d)/.test(text);
}

/** Trims white space, and the invisible characters that come along with pasted text. */
export function trimmed(text: string): string {
  return text
    .trim()
    .replace(/^[\u200b-\u200f\u2060]+|[\u200b-\u200f\u2060]$/g, '')
    .trim();
}

/** The item for a URL and an id as they were written. */
export function entryOf(line: number, written: string, id = ''): Entry {
  if (written === '') return { line, problem: 'the URL is missing' };
  if (`${written}${id}`.includes('\ufffd')) return { line, problem: NOT_UTF8 };
  if (!startsAsUrl(written)) return { line, problem: 'the URL does not begin with http:// or https://' };
  // The parser would drop tabs and line ends without a word.
  const url = /\p{Cc}/u.test(written) ? null : URL.parse(written);
  if (!url) return { line, problem: 'the URL is not valid' };
  return id === '' ? { line, url: url.href } : { line, url: url.href, id };
}
