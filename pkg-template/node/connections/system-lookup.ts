// The default lookup. `dns.lookup` runs on Node's few threads, where a name that is never answered holds up all others
// and cannot be cancelled. So DNS is asked through c-ares, which has neither fault and gives TTLs. The system is left
// with the names that only it can know.

import dns, { type LookupAddress } from 'node:dns';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NameLookup } from '../../types/node.d.ts';
import { codedError, codeOf } from '../errors.ts';

export interface Found {
  addresses: LookupAddress[];
  /** Undefined if the source does not say. */
  ttlMs?: number;
}

const HOSTS_FILE = process.platform === 'win32' ? `${process.env.SystemRoot}/System32/drivers/etc/hosts` : '/etc/hosts';
/** A single label needs the search domains, and these endings are not in DNS. */
const SYSTEM_NAME = /^[^.]+$|(^|\.)(localhost|local)\.?$/;
/** Once one family has addresses, the other gets this long, as in RFC 8305. */
const RESOLUTION_DELAY_MS = 50;
/** With these, the system would only wait for the same servers. */
const UNANSWERED = [dns.TIMEOUT, dns.SERVFAIL, dns.CANCELLED] as string[];

export class SystemLookup {
  readonly #resolver = new dns.promises.Resolver({ timeout: 2000, tries: 3 });
  readonly #inHostsFile = wordsOf(HOSTS_FILE);

  constructor() {
    this.#resolver.setServers(dns.getServers());
  }

  async find(hostname: string): Promise<Found> {
    // A program that has replaced `dns.lookup` expects every name to go there.
    const isReplaced = !Function.prototype.toString.call(dns.lookup).includes('getaddrinfo');
    if (isReplaced || SYSTEM_NAME.test(hostname) || this.#inHostsFile.has(hostname))
      return findWith(dns.lookup, hostname);
    try {
      return await this.#ask(hostname);
    } catch (error) {
      if ((error as AggregateError).errors.some((one) => UNANSWERED.includes(codeOf(one) ?? ''))) {
        throw Object.assign(codedError('EAI_AGAIN', 'The resolver gave no answer'), { hostname });
      }
      // A search domain or another of the system's sources may have it.
      return findWith(dns.lookup, hostname);
    }
  }

  /** Ends the queries that are under way, which would keep the process alive. */
  cancel(): void {
    this.#resolver.cancel();
  }

  async #ask(hostname: string): Promise<Found> {
    const records: (LookupAddress & { ttl: number })[] = [];
    const queries = ([4, 6] as const).map(async (family) => {
      const found = await this.#resolver[`resolve${family}`](hostname, { ttl: true });
      if (found.length === 0) throw codedError(dns.NODATA, 'The name has no address of this family');
      records.push(...found.map((record) => ({ ...record, family })));
    });
    await Promise.any(queries);
    await Promise.race([Promise.allSettled(queries), sleep(RESOLUTION_DELAY_MS, undefined, { ref: false })]);
    const addresses = records.toSorted((a, b) => a.family - b.family);
    return { addresses, ttlMs: 1000 * Math.min(...addresses.map(({ ttl }) => ttl)) };
  }
}

/** Some replacements for `dns.lookup` give one address although they are asked for all. */
export function findWith(lookup: NameLookup, hostname: string): Promise<Found> {
  return new Promise((resolve, reject) => {
    lookup(hostname, { all: true, hints: dns.ADDRCONFIG }, (error, found, family = 0) => {
      const addresses = typeof found === 'string' ? [{ address: found, family }] : found;
      if (error) reject(error);
      else if (addresses?.length) resolve({ addresses });
      else reject(Object.assign(codedError('ENOTFOUND', 'The lookup gave no address'), { hostname }));
    });
  });
}

function wordsOf(path: string): Set<string> {
  try {
    return new Set(readFileSync(path, 'latin1').toLowerCase().replace(/#.*/g, '').split(/\s+/));
  } catch {
    return new Set();
  }
}
