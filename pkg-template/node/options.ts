// Checking the options of `nodeTransport`, so that a mistake shows before any request.

import type { NodeTransportOptions } from '../types/node.d.ts';
import { hasCertificate } from './connections/certificates.ts';
import { parseProxy } from './proxies.ts';

type Check = [expected: string, passes: (value: unknown) => boolean];

const BOOLEAN: Check = ['a boolean', (value) => typeof value === 'boolean'];
const CHECKS: Record<keyof NodeTransportOptions, Check> = {
  proxy: ['a string or a URL', (value) => typeof value === 'string' || value instanceof URL],
  noProxy: ['a string', (value) => typeof value === 'string'],
  proxyTunnel: BOOLEAN,
  connectTimeoutMs: ['a number', (value) => typeof value === 'number'],
  maxSockets: ['a number', (value) => typeof value === 'number'],
  lookup: ['a function', (value) => typeof value === 'function'],
  ca: ['the text of PEM certificates', (value) => typeof value === 'string' && hasCertificate(value)],
  publicOnly: BOOLEAN,
  insecure: BOOLEAN,
  http2: BOOLEAN,
  decompress: BOOLEAN,
  cookieJar: [
    'an object with getCookieString and setCookie',
    (value) => ['getCookieString', 'setCookie'].every((name) => typeof Object(value)[name] === 'function'),
  ],
};

export function checkOptions(options: NodeTransportOptions): void {
  if (typeof options !== 'object' || options === null) throw new TypeError('options must be an object');
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(CHECKS, name)) throw new TypeError(`${name} is not an option of nodeTransport`);
    const [expected, passes] = CHECKS[name as keyof NodeTransportOptions];
    if (value !== undefined && !passes(value)) throw new TypeError(`${name} must be ${expected}`);
  }
  const { connectTimeoutMs = Infinity, maxSockets = Infinity, proxy } = options;
  if (!(connectTimeoutMs > 0)) throw new RangeError('connectTimeoutMs must be above 0');
  if (!(maxSockets >= 1 && Math.floor(maxSockets) === maxSockets)) {
    throw new RangeError('maxSockets must be a whole number from 1, or Infinity');
  }
  try {
    if (proxy) parseProxy(String(proxy), 'proxy');
  } catch (error) {
    throw new TypeError((error as Error).message);
  }
}
