// A reply with as much of a Response's shape as the client reads.

import type { PlainChunks } from '../platform/plain-fetch.ts';
import { responseOf } from './fetch.ts';
import { isBodiless, type Reply, type ReplyHead } from './message.ts';
import { withoutPrivateParts } from './redirects.ts';

export function plainResponseOf(reply: Reply): Response {
  const { status, statusText, message, body } = reply;
  // One without a body is handed to `read` as it is.
  if (isBodiless(message.method, status)) return responseOf(reply);
  return {
    type: 'basic',
    status,
    statusText,
    url: withoutPrivateParts(message.url),
    redirected: message.redirects > 0,
    headers: new PlainHeaders(reply.headers),
    body: new PlainBody(body, reply.cancel),
  } as unknown as Response;
}

class PlainHeaders {
  readonly #pairs: ReplyHead['headers'];
  readonly #joined = new Map<string, string>();

  constructor(pairs: ReplyHead['headers']) {
    this.#pairs = pairs;
    for (const [given, text] of pairs) {
      const [name, value] = [given.toLowerCase(), text.trimEnd()];
      const earlier = this.#joined.get(name);
      this.#joined.set(name, earlier === undefined ? value : `${earlier}, ${value}`);
    }
  }

  get(name: string): string | null {
    return this.#joined.get(name) ?? null;
  }

  has(name: string): boolean {
    return this.#joined.has(name);
  }

  forEach(visit: (value: string, name: string) => void): void {
    this.#joined.forEach(visit);
  }

  /** For `new Headers`, which keeps each Set-Cookie apart. */
  [Symbol.iterator](): Iterator<[string, string]> {
    return this.#pairs.values();
  }
}

/** It has the shape of a Node stream, as node-fetch's body does. */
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
