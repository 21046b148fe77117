// --next: each page adds the one that its Link header names.

import { type CollectContext, ContentError } from 'forbear';
import { nextLink } from '../../crawl/next-link.ts';
import type { PlainResponse } from '../../platform/plain-fetch.ts';
import type { Flags } from '../flags/parse.ts';
import { mayHoldSecret } from '../flags/request.ts';
import { DEFAULT_MAX_PAGES } from '../flags/values.ts';
import type { Item } from '../list/entries.ts';
import type { Log } from '../terminal.ts';
import { grouped } from '../wording.ts';

/** A page that another led to. `line` is that of the first page in the list, and `page` counts from there. */
interface LaterPage {
  url: string;
  data: { line: number; page: number };
}

export const BAD_NEXT_PAGE = 'ERR_NEXT_PAGE';
const SAME_NEXT_PAGE =
  'whose next link is its own URL. If the server gives a new page there each time, as a scroll API does, ' +
  'use client.collect in a program, and give each page its own id with add({ url, id })';

/** The item as the list would have given it. One that a program has put in a shared list has no line. */
export function asListed(item: object | string): Item {
  if (typeof item === 'string') return { url: item, line: 0 };
  const { data, ...listed } = item as Item & Partial<LaterPage>;
  return 'line' in listed
    ? (item as Item)
    : { ...(listed as LaterPage), line: Number(data?.line) || 0, ...(data?.page && { page: data.page }) };
}

/** Fails the page if its link cannot be followed. Otherwise the pagination would look complete. */
export function addNextPage(
  response: PlainResponse,
  { item, add }: CollectContext<Item>,
  flags: Flags,
  log: Log,
): void {
  const { maxPages = DEFAULT_MAX_PAGES } = flags;
  const { url, line, page = 1 } = asListed(item as object);
  if (page > maxPages) throw refusal(`it is past the limit of ${grouped(maxPages)} pages; raise --max-pages`);
  const next = nextUrlOf(response);
  if (next === null) return;
  if (next === url) {
    log.error(`warning: line ${line} ends at page ${page}, ${SAME_NEXT_PAGE}`);
    return;
  }
  if (mayHoldSecret(flags) && new URL(next).origin !== new URL(url).origin) {
    throw refusal('its next page is on another origin, which would get your headers and credentials');
  }
  add({ url: next, data: { line, page: page + 1 } });
}

function nextUrlOf(response: PlainResponse): string | null {
  try {
    return nextLink(response);
  } catch {
    throw refusal('its next link is not an http(s) URL');
  }
}

function refusal(why: string): Error {
  return Object.assign(new ContentError(why), { code: BAD_NEXT_PAGE });
}
