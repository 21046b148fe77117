// One response of a crawl: its body, and where it leads.

import { readFileSync, statSync } from 'node:fs';
import { httpUrl } from '../../crawl/http-url.ts';
import { parsePage } from '../../crawl/page.ts';
import type { PlainResponse } from '../../platform/plain-fetch.ts';
import { withoutPrivateParts } from '../../platform/redirects.ts';
import type { Page } from '../../types/crawl.d.ts';
import type { Bodies, Keep } from '../collect/bodies.ts';
import { REDIRECTS } from '../collect/collection.ts';
import { onFile } from '../failure.ts';

/** A page is parsed in memory. */
const LARGEST_PAGE_BYTES = 64 << 20;

export type Visit = ({ keep: Keep } & Pick<PlainResponse, 'url' | 'headers'>) | { targets: string[] };

export async function readVisit(response: PlainResponse, bodies: Bodies): Promise<Visit> {
  const { status, url, headers } = response;
  if (!REDIRECTS.includes(status)) return { keep: await bodies.read(response), url, headers };
  // Headers hold one byte in each character, and a Location may be raw UTF-8.
  const location = Buffer.from(headers.get('location') ?? '', 'latin1').toString();
  return { targets: location ? linksFrom([location], url) : [] };
}

/** The links of the page that was saved at `path`. */
export function linksIn(path: string, page: Pick<PlainResponse, 'url' | 'headers'>): Omit<Page, 'html'> {
  if (!/html|^$/i.test(page.headers.get('content-type') ?? '')) return { links: [] };
  const bytes = onFile('read', path, () => statSync(path).size <= LARGEST_PAGE_BYTES && readFileSync(path));
  if (!bytes) return { links: [], leftOut: 'Its links were not read, since it is larger than 64 MiB' };
  const { links, leftOut } = parsePage(bytes, page);
  return { links: linksFrom(links), leftOut };
}

/** The http(s) URLs among `references`, without fragments or credentials. */
export function linksFrom(references: string[], base?: string): string[] {
  return references.flatMap((reference) => {
    const url = httpUrl(reference.split('#', 1)[0] as string, base);
    return url ? withoutPrivateParts(url) : [];
  });
}
