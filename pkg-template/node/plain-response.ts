// A reply with as much of a Response's shape as the client reads.

import type { PlainChunks, Received } from '../platform/plain-fetch.ts';
import { withoutPrivateParts } from '../platform/redirects.ts';
import { FROM_NETWORK, KEEP_GZIP, type Marked } from '../platform/response-marks.ts';
import { responseOf } from './fetch.ts';
import { isBodiless, type Reply } from './message.ts';
import { PlainHeaders } from './plain-headers.ts';

export function plainResponseOf(reply: Reply): Received & Marked {
  const { status, statusText, message, body } = reply;
  // One without a body is handed to `read` as it is, and a failure may have to be cloned.
  if (isBodiless(message.method, status) || status >= 400) return responseOf(reply);
  return {
    isPlain: true,
    [FROM_NETWORK]: true,
    [KEEP_GZIP]: reply.keepGzip,
    status,
    statusText,
    url: withoutPrivateParts(message.url),
    redirected: message.redirects > 0,
    headers: new PlainHeaders(reply.headers),
    body: new PlainBody(body, reply.cancel),
  };
}

class PlainBody implements PlainChunks {
  readonly destroy: () => void;
  readonly #chunks: PlainChunks;

  constructor(chunks: PlainChunks, destroy: () => void) {
    this.#chunks = chunks;
    this.destroy = destroy;
  }

  takeWhole(): Uint8Array[] | undefined {
    return this.#chunks.takeWhole?.();
  }

  [Symbol.asyncIterator](): AsyncIterator<Uint8Array> {
    return this.#chunks[Symbol.asyncIterator]();
  }
}
