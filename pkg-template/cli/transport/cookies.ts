// -b and -c: tough-cookie's jar, read from and written to the Netscape format that curl and browsers' exports use.

import { existsSync } from 'node:fs';
import type { Cookie, CookieJar } from 'tough-cookie';
import { lazyImport } from '../../node/lazy-import.ts';
import { usageError } from '../failure.ts';
import { readInput } from '../flags/data.ts';
import type { Flags } from '../flags/parse.ts';
import { openDestination } from '../single/destination.ts';

type Library = typeof import('tough-cookie');

export interface Cookies {
  jar: CookieJar;
  /** Writes the file of -c, if there is one. */
  save(): Promise<void>;
}

const HTTP_ONLY = '#HttpOnly_';

function cookieFiles({ cookie = [] }: Flags): string[] {
  return cookie.filter((text) => !text.includes('='));
}

export function hasJar(flags: Flags): boolean {
  return flags.cookieJar !== undefined || cookieFiles(flags).length > 0;
}

/** `undefined` if no flag asks for a jar. */
export async function openCookies(flags: Flags): Promise<Cookies | undefined> {
  if (!hasJar(flags)) return undefined;
  const { cookieJar } = flags;
  const files = cookieFiles(flags);
  const library = await lazyImport(() => import('tough-cookie'));
  const jar = new library.CookieJar();
  // A missing file is no error, so that `-b jar -c jar` works the first time.
  for (const name of files.filter((name) => name === '-' || existsSync(name))) {
    for (const one of cookiesIn(name, library)) await jar.store.putCookie(one);
  }
  const destination = cookieJar === undefined ? undefined : openDestination(cookieJar, { mode: 0o600 });
  return {
    jar,
    async save() {
      if (!destination) return;
      const lines = (await jar.store.getAllCookies()).filter((one) => one.TTL() > 0).map(lineOf);
      try {
        await destination.write(Buffer.from(`# Netscape HTTP Cookie File\n\n${lines.join('')}`, 'latin1'));
        await destination.deliver();
      } finally {
        await destination.close();
      }
    },
  };
}

function* cookiesIn(name: string, library: Library): Generator<Cookie, void> {
  const text = readInput(name).toString('latin1');
  for (const [index, line] of text
    .replace(/^\xef\xbb\xbf/, '')
    .split(/\r?\n/)
    .entries()) {
    // Comments, and the other lines of a file that -D wrote.
    if (/^(\s*$|#(?!HttpOnly_)|HTTP\/|(?!set-cookie:)[\w-]+:\s)/i.test(line)) continue;
    const cookie = /^set-cookie:/i.test(line) ? fromHeader(line, library) : fromColumns(line, library);
    if (!cookie) {
      throw usageError(
        `line ${index + 1} of ${name} is neither a Netscape cookie, with seven fields between tabs, ` +
          'nor a Set-Cookie header with a Domain; make the file with -c',
      );
    }
    yield cookie;
  }
}

function fromHeader(line: string, { Cookie }: Library): Cookie | undefined {
  const cookie = Cookie.parse(line.slice(line.indexOf(':') + 1));
  return cookie?.domain ? Object.assign(cookie, { path: cookie.path ?? '/', hostOnly: false }) : undefined;
}

function fromColumns(line: string, { Cookie, canonicalDomain }: Library): Cookie | undefined {
  const httpOnly = line.startsWith(HTTP_ONLY);
  const [domain, isShared, path, isSecure, expiry, key, value = ''] = line.replace(HTTP_ONLY, '').split('\t');
  if (key === undefined) return undefined;
  return new Cookie({
    key,
    value,
    domain: canonicalDomain(domain) ?? null,
    path: path || '/',
    hostOnly: isShared?.toUpperCase() !== 'TRUE',
    secure: isSecure?.toUpperCase() === 'TRUE',
    httpOnly,
    expires: Number(expiry) > 0 ? new Date(Math.min(Number(expiry) * 1000, 8.64e15)) : 'Infinity',
  });
}

function lineOf(cookie: Cookie): string {
  const { domain, hostOnly, path, secure, httpOnly, key, value } = cookie;
  const expiresAt = cookie.expiryTime() ?? Infinity;
  const fields = [
    `${httpOnly ? HTTP_ONLY : ''}${hostOnly ? '' : '.'}${domain}`,
    hostOnly ? 'FALSE' : 'TRUE',
    path,
    secure ? 'TRUE' : 'FALSE',
    Number.isFinite(expiresAt) ? Math.floor(expiresAt / 1000) : 0,
    key,
    value,
  ];
  return `${fields.join('\t')}\n`;
}
