// The start of a failed response's body, for `errorBodyBytes`.

import { Part } from './body-parts.ts';
import { decodeUtf8, joinChunks } from './bytes.ts';
import { decodeDeclared } from './charset.ts';
import type { Received } from './plain-fetch.ts';

export class ErrorBody {
  readonly read: Promise<void>;
  readonly #response: Received;
  readonly #part: Part;
  readonly #mostBytes: number;
  readonly #chunks: Uint8Array[] = [];

  constructor(response: Received, mostBytes: number) {
    this.#response = response;
    this.#part = new Part(response, undefined);
    this.#mostBytes = mostBytes;
    this.read = this.#gather();
  }

  /** What has come so far. The rest is let go. */
  end(): string {
    this.#part.release();
    const bytes = joinChunks(this.#chunks).subarray(0, this.#mostBytes);
    const text = decodeDeclared(bytes, this.#response.headers.get('content-type')) ?? decodeUtf8(bytes);
    // The cut may fall inside a letter.
    return bytes.length === this.#mostBytes ? text.replace(/\ufffd$/, '') : text;
  }

  async #gather(): Promise<void> {
    for (let bytes = 0; bytes < this.#mostBytes; ) {
      const chunk = await this.#part.next();
      if (!chunk) return;
      this.#chunks.push(chunk);
      bytes += chunk.length;
    }
  }
}
