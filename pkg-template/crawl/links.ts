// Which of a page's links may be followed, and where they lead.

import { percentEncodeAfterEncoding } from '@exodus/bytes/whatwg.js';
import type { Page } from '../types/crawl.d.ts';
import { httpUrl } from './http-url.ts';
import { type Attributes, forEachStartTag } from './start-tags.ts';

/** Each relative link repeats the page's base, so a small page with a long base could fill the memory. */
const MOST_CHARACTERS = 16_000_000;

export function linksOf(html: string, pageUrl: string, encoding: string): Omit<Page, 'html'> {
  const references = new Set<string>();
  let baseReference: string | undefined;
  let nofollow = false;
  forEachStartTag(html, (tag, attributes) => {
    if (tag === 'base') baseReference ??= attributes.get('href');
    if (tag === 'meta' && wordsOf(attributes.get('name')).includes('robots')) {
      nofollow ||= saysNofollow(attributes.get('content') ?? '');
    }
    const reference = referenceOf(tag, attributes);
    if (reference !== undefined) references.add(reference);
  });
  if (nofollow) return { links: [] };

  // The first <base> holds for the links above it too.
  const base = httpUrl(baseReference ?? '', pageUrl)?.href ?? pageUrl;
  const urls = new Set<string>();
  let [characters, read] = [0, 0];
  for (const reference of references) {
    characters += base.length + reference.length;
    if (characters > MOST_CHARACTERS) {
      const leftOut = `Only ${read} of its ${references.size} links were read, since a page's links may have 16 million characters in all`;
      return { links: [...urls], leftOut };
    }
    const url = httpUrl(asRequested(reference, encoding), base);
    if (url) urls.add(url.href);
    read++;
  }
  return { links: [...urls] };
}

/** Reads `<meta name="robots">` and `X-Robots-Tag`. A directive with a colon has a value, or names one crawler. */
export function saysNofollow(directives: string): boolean {
  return directives
    .split(/[,;]/)
    .filter((directive) => !directive.includes(':'))
    .flatMap(wordsOf)
    .some((word) => word === 'nofollow' || word === 'none');
}

/** Where a tag leads, if that is another page. Images, scripts and styles are parts of this one. */
function referenceOf(tag: string, attributes: Attributes): string | undefined {
  const relations = wordsOf(attributes.get('rel'));
  if (relations.includes('nofollow')) return undefined;
  switch (tag) {
    case 'a':
    case 'area':
      return attributes.get('href');
    case 'frame':
    case 'iframe':
      return attributes.get('src');
    case 'link':
      return relations.includes('next') || relations.includes('prev') ? attributes.get('href') : undefined;
    case 'meta':
      return wordsOf(attributes.get('http-equiv')).includes('refresh') ? refreshTarget(attributes) : undefined;
    default:
      return undefined;
  }
}

/** The URL in `content="0; url=next.html"`, which may be quoted. */
function refreshTarget(attributes: Attributes): string | undefined {
  const target = attributes.get('content')?.match(/^\s*[\d.]+[\s;,]+(?:url\s*=\s*)?(.*)/is)?.[1];
  return target?.match(/^(['"])(.*?)\1/s)?.[2] ?? (target || undefined);
}

/** A browser sends no fragment, and sends the query in the page's own charset. */
function asRequested(reference: string, encoding: string): string {
  const [withoutFragment = ''] = reference.split('#', 1);
  if (encoding.startsWith('UTF-')) return withoutFragment;
  return withoutFragment.replace(/\?.*/s, (query) =>
    query.replace(/\P{ASCII}+/gu, (letters) => percentEncodeAfterEncoding(encoding, letters, ' "#\'<>')),
  );
}

function wordsOf(text: string | undefined): string[] {
  return text?.toLowerCase().split(/[\s,]+/) ?? [];
}
