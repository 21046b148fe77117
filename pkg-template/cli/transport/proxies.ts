// Which proxy a URL goes through, by curl's rules. undici's differ: it ignores all_proxy and address ranges.

import { BlockList, isIP } from 'node:net';
import { CommandError, EXIT } from '../failure.ts';

const CURL_PROXY_PORT = '1080';

/** A variable that names an unusable proxy is an error only for a URL that would use it. */
export function proxyFor(url: URL, flag: string | undefined): URL | undefined {
  const { env } = process;
  // HTTP_PROXY in capitals is left out on purpose: under CGI, a request's Proxy header sets it.
  const variables = [
    ...(url.protocol === 'https:' ? ['https_proxy', 'HTTPS_PROXY'] : ['http_proxy']),
    'all_proxy',
    'ALL_PROXY',
  ];
  const variable = flag === undefined ? variables.find((name) => env[name]) : undefined;
  const text = variable ? env[variable] : flag;
  if (!text || isExempt(url.hostname, env.no_proxy || env.NO_PROXY || '')) return undefined;
  return parseProxy(text, variable ?? '--proxy');
}

/** The value of an Authorization header for the credentials in a URL. */
export function basicCredentials({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  // Byte by byte, since decodeURIComponent refuses a stray percent sign.
  const bytes = `${username}:${password}`.replace(/%([0-9a-f]{2})/gi, (_, hex) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
  return `Basic ${Buffer.from(bytes, 'latin1').toString('base64')}`;
}

function parseProxy(text: string, source: string): URL {
  const full = text.includes('://') ? text : `http://${text}`;
  const proxy = URL.parse(full);
  if (!proxy) throw new CommandError(EXIT.proxyDns, `${source} is not a valid proxy URL`);
  if (proxy.protocol !== 'http:' && proxy.protocol !== 'https:') {
    throw new CommandError(
      EXIT.usage,
      `${source} names a ${proxy.protocol}// proxy; only http and https are supported`,
    );
  }
  if (proxy.protocol === 'http:' && !/:\d+(\/.*)?$/.test(full)) proxy.port = CURL_PROXY_PORT;
  return proxy;
}

function isExempt(hostname: string, noProxy: string): boolean {
  if (noProxy === '*') return true;
  const host = hostname.replace(/^\[|\]$|\.$/g, '');
  return (noProxy.toLowerCase().match(/[^\s,]+/g) ?? []).some((entry) => {
    if (isIP(host)) return isInRange(host, entry);
    return `.${host}`.endsWith(`.${entry.replace(/^\.|\.$/g, '')}`);
  });
}

function isInRange(address: string, entry: string): boolean {
  const [family, width] = isIP(address) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const [network = '', bits = String(width)] = entry.split('/');
  if (isIP(network) !== isIP(address) || !/^\d+$/.test(bits) || Number(bits) > width) return false;
  const range = new BlockList();
  range.addSubnet(network, Number(bits), family);
  return range.check(address, family);
}
