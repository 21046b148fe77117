// Finding the items that a list has more than once, without holding their URLs.

import { createHash } from 'node:crypto';
import { HashIndex } from '../../journal/hash-index.ts';
import type { Item } from './entries.ts';

export class Repeats {
  readonly #names = new KeySet();
  readonly #requests = new KeySet();
  readonly #sharedBody: Uint8Array;

  /** `sharedBody` is sent for an item that has none. */
  constructor(sharedBody: Uint8Array = new Uint8Array()) {
    this.#sharedBody = sharedBody;
  }

  /** A conflict is another request under an id that is taken. The default id leaves headers out. */
  check({ id, url, headers, ...written }: Item): 'new' | 'repeat' | 'conflict' {
    // The default id comes from the request, however a line spells it.
    const method = written.method?.toUpperCase();
    const body = Buffer.from(written.body ?? '').equals(this.#sharedBody) ? undefined : written.body;
    const name = id ?? [url, method, body];
    const isFirst = this.#names.add(name);
    const request = [id, url, method, body, [...(headers ?? [])]];
    if (!isFirst) return this.#requests.has(request) ? 'repeat' : 'conflict';
    this.#requests.add(request);
    return 'new';
  }
}

/** Keeps 80 bits of each key's digest: of a million lists with a billion items each, one would have a false match. */
class KeySet {
  readonly #index = new HashIndex();

  has(key: unknown): boolean {
    return this.#holds(...digestOf(key));
  }

  /** False if the key was there already. */
  add(key: unknown): boolean {
    const digest = digestOf(key);
    if (this.#holds(...digest)) return false;
    this.#index.add(...digest);
    return true;
  }

  #holds(hash: number, rest: number): boolean {
    return [...this.#index.find(hash)].includes(rest);
  }
}

function digestOf(key: unknown): [hash: number, rest: number] {
  const digest = createHash('sha256').update(JSON.stringify(key)).digest();
  return [digest.readInt32LE(0), digest.readUIntLE(4, 6)];
}
