// A reply's headers, with as much of Headers' shape as the client reads.

import type { ReplyHead } from './message.ts';

export class PlainHeaders {
  readonly #pairs: ReplyHead['headers'];
  readonly #joined = new Map<string, string>();

  constructor(pairs: ReplyHead['headers']) {
    this.#pairs = pairs;
    for (const [given, text] of pairs) {
      const [name, value] = [given.toLowerCase(), text.trimEnd()];
      const earlier = this.#joined.get(name);
      // Two locations make no list. curl takes the first.
      if (name === 'location' && earlier !== undefined) continue;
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
