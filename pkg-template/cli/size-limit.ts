// --max-filesize, and the limits that stand in for it.

import { ContentError } from 'forbear';
import type { PlainResponse } from '../platform/plain-fetch.ts';

export const TOO_LARGE = 'ERR_BODY_TOO_LARGE';

/** The size of the body, if the headers give it. That of a compressed one says little about what it decodes to. */
export function declaredSize({ headers }: PlainResponse): number {
  return headers.has('content-encoding') ? 0 : Number(headers.get('content-length'));
}

/** The body's chunks. One that is declared too large is refused before its first byte. */
export async function* chunksWithin(response: PlainResponse, mostBytes: number): AsyncGenerator<Uint8Array, void> {
  if (!response.body) return;
  let size = 0;
  const check = (bytes: number): void => {
    if (bytes > mostBytes) throw Object.assign(new ContentError('The body is too large'), { code: TOO_LARGE });
  };
  check(declaredSize(response));
  for await (const chunk of response.body) {
    size += chunk.length;
    check(size);
    yield chunk;
  }
}
