// A response's bytes as a page: its text, and the links that may be followed.

import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { parse } from 'content-type';
import { getEncoding } from 'encoding-sniffer/sniffer';
import type { PlainResponse } from '../platform/plain-fetch.ts';
import type { Page } from '../types/crawl.d.ts';
import { linksOf, saysNofollow } from './links.ts';

/** The standard asks for a `<meta>` within 1,024 bytes, but browsers also honour one that comes later. */
const SNIFFED_BYTES = 64 * 1024;

const HTML_TYPES = ['text/html', 'application/xhtml+xml'];

export async function readPage(response: Response): Promise<Page> {
  return parsePage(new Uint8Array(await response.arrayBuffer()), response);
}

/** `readPage` for a caller that has read the body itself. */
export function parsePage(bytes: Uint8Array, { url, headers }: Pick<PlainResponse, 'url' | 'headers'>): Page {
  const { type, parameters } = parse(headers.get('content-type') ?? '', { comma: true });
  const encoding = getEncoding(bytes, {
    transportLayerEncodingLabel: parameters.charset,
    defaultEncoding: 'utf-8',
    maxBytes: SNIFFED_BYTES,
  });
  // The runtimes' own decoders lack some charsets, and get others wrong.
  const html = legacyHookDecode(bytes, encoding);
  const isHtml = type ? HTML_TYPES.includes(type) : html.trimStart().startsWith('<');
  const mayFollow = isHtml && !saysNofollow(headers.get('x-robots-tag') ?? '');
  return { html, ...(mayFollow ? linksOf(html, url, encoding) : { links: [] }) };
}
