// The addresses of names. Those who want one name share a lookup, and its answer is kept for its TTL.

import type { LookupAddress } from 'node:dns';
import { isIP } from 'node:net';
import type { NameLookup } from '../../types/node.d.ts';
import { codeOf } from '../errors.ts';
import { type Found, findWith, SystemLookup } from './system-lookup.ts';

/** For an answer that comes without a TTL. */
const DEFAULT_TTL_MS = 30_000;
const MOST_NAMES = 4096;

interface Pending {
  addresses: Promise<string[]>;
  waiters: number;
  /** How many lookups had been answered when this one began. */
  answersBefore: number;
}

export class Names {
  readonly #lookup: NameLookup | undefined;
  #system: SystemLookup | undefined;
  readonly #pending = new Map<string, Pending>();
  /** The oldest is first. */
  readonly #known = new Map<string, { addresses: string[]; until: number }>();
  #answers = 0;

  constructor(lookup: NameLookup | undefined) {
    this.#lookup = lookup;
  }

  /** The addresses, if they need no lookup. */
  known(hostname: string): string[] | undefined {
    if (isIP(hostname)) return [hostname];
    const known = this.#known.get(hostname);
    return known && performance.now() < known.until ? known.addresses : undefined;
  }

  /** `signal` only says that the caller has stopped waiting. A lookup that nobody waits for is dropped. */
  find(hostname: string, signal: AbortSignal): Promise<string[]> {
    const pending = this.#pending.get(hostname) ?? {
      addresses: this.#lookUp(hostname),
      waiters: 0,
      answersBefore: this.#answers,
    };
    this.#pending.set(hostname, pending);
    pending.waiters++;
    const leave = (): void => {
      signal.removeEventListener('abort', leave);
      if (--pending.waiters > 0) return;
      this.#pending.delete(hostname);
      // The resolver itself may be gone. A client finds that out with a canary, which a kept answer would let through.
      if (this.#answers === pending.answersBefore) this.#known.clear();
      if (this.#pending.size === 0) this.#system?.cancel();
    };
    signal.addEventListener('abort', leave);
    return pending.addresses.finally(() => signal.aborted || leave());
  }

  async #lookUp(hostname: string): Promise<string[]> {
    const found = await this.#ask(hostname).catch((error) => {
      if (codeOf(error) === 'ENOTFOUND') this.#answers++;
      throw error;
    });
    this.#answers++;
    const addresses = alternating(found.addresses);
    this.#known.delete(hostname);
    this.#known.set(hostname, { addresses, until: performance.now() + (found.ttlMs ?? DEFAULT_TTL_MS) });
    if (this.#known.size > MOST_NAMES) this.#known.delete(this.#known.keys().next().value as string);
    return addresses;
  }

  #ask(hostname: string): Promise<Found> {
    if (this.#lookup) return findWith(this.#lookup, hostname);
    this.#system ??= new SystemLookup();
    return this.#system.find(hostname);
  }
}

/** The two families take turns, so that one which is broken delays the other only once. */
function alternating(found: LookupAddress[]): string[] {
  const ranks = new Map<number, number>();
  const ranked = found.map(({ address, family }) => {
    const rank = ranks.get(family) ?? 0;
    ranks.set(family, rank + 1);
    return { address, rank };
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ address }) => address);
}
