import { parse } from 'content-type';
import { ContentError } from 'forbear';
import type { PlainResponse } from '../platform/plain-fetch.ts';
import { httpUrl } from './http-url.ts';

export function nextLink(response: Pick<PlainResponse, 'url' | 'headers'>): string | null {
  for (const { target, parameters } of linksOf(response.headers.get('link') ?? '')) {
    if (!parameters.rel?.toLowerCase().split(/\s+/).includes('next')) continue;
    // An anchor makes it the link of some other resource.
    if (parameters.anchor && httpUrl(parameters.anchor, response.url)?.href !== response.url) continue;
    // Sentry gives a next link on the last page too, and marks it so.
    if (parameters.results === 'false') return null;
    const url = httpUrl(target, response.url);
    // `null` would pass for the last page.
    if (!url) throw new ContentError('The next link in the Link header does not resolve to an http(s) URL');
    return url.href;
  }
  return null;
}

/**
 * A link's parameters have the syntax of a media type's, so that library reads them. The libraries for Link headers
 * miss links in valid ones, such as the link after a bare `crossorigin`.
 */
function* linksOf(header: string): Generator<{ target: string; parameters: Record<string, string> }> {
  const targets = /<([^<>]*)>/g;
  for (let match = targets.exec(header); match; match = targets.exec(header)) {
    const { parameters, index } = parse(header, { start: targets.lastIndex, comma: true });
    targets.lastIndex = index;
    yield { target: match[1] ?? '', parameters };
  }
}
