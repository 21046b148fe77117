// `publicOnly`: which addresses a connection may go to.

import { isIP } from 'node:net';
import { codedError } from '../errors.ts';
import { lazyImport } from '../lazy-import.ts';

/** Only this block has been given out for global IPv6 addresses. The library calls the reserved rest unicast too. */
const GLOBAL_IPV6 = '2000::/3';

/** Gives the public ones among the addresses, and throws if there is none. */
export async function publicAmong(addresses: string[]): Promise<string[]> {
  const { default: ipaddr } = await lazyImport(() => import('ipaddr.js'));
  const kept = addresses.filter((text) => {
    // A socket would take anything but an address for a name, and look it up again.
    if (!isIP(text)) return false;
    const address = ipaddr.process(text);
    return address.range() === 'unicast' && (address.kind() === 'ipv4' || address.match(ipaddr.parseCIDR(GLOBAL_IPV6)));
  });
  if (kept.length === 0)
    throw codedError('ERR_NOT_PUBLIC', "publicOnly refuses the host's address, which is not public");
  return kept;
}

/** A proxy looks names up itself, so only an address or `localhost` can be judged. */
export async function checkProxied(hostname: string): Promise<void> {
  if (isIP(hostname) || /(^|\.)localhost\.?$/.test(hostname)) await publicAmong([hostname]);
}
