// The request that the flags describe, with the headers that curl would send.

import { usageError } from '../failure.ts';
import { dataFrom, readInput } from './data.ts';
import type { Flags } from './parse.ts';

export interface RequestTemplate {
  method: string;
  headers: Headers;
  body: Uint8Array<ArrayBuffer> | undefined;
}

/** The end of a value of -e that lets each redirect set the header. */
export const AUTO_REFERER = /;auto$/;

/** The transport manages these itself. */
const RESERVED_HEADERS = ['expect', 'keep-alive', 'transfer-encoding', 'upgrade'];

/** `query` is the data under -G. `formType` is the type of the body of -F, which the caller adds. */
export function requestFrom(flags: Flags, formType?: string): RequestTemplate & { query: string | undefined } {
  const data = dataFrom(flags.bodyParts);
  const [body, query] = flags.get ? [undefined, data?.toString()] : [data, undefined];
  const isJson = flags.bodyParts.some(({ flag }) => flag === '--json');
  const implied = Object.entries({
    accept: isJson ? 'application/json' : '*/*',
    authorization: authorizationFrom(flags),
    'content-type': isJson ? 'application/json' : body ? 'application/x-www-form-urlencoded' : formType,
    cookie: flags.cookie?.filter((text) => text.includes('=')).join('; '),
    referer: flags.referer?.replace(AUTO_REFERER, ''),
    'user-agent': flags.userAgent ?? `forbear/${PACKAGE_VERSION}`,
  });
  const given = (flags.header ?? []).flatMap(headerLines).map(splitHeader);
  const headers = new Headers();
  try {
    for (const [name, value] of implied) if (value) headers.set(name, asBytes(value));
    for (const [name] of given) headers.delete(name);
    for (const [name, value] of given) if (value !== undefined) headers.append(name, asBytes(value));
  } catch {
    throw usageError("a header's name or value has a character that HTTP does not allow");
  }
  // A type of the user's own still needs the form's boundary.
  const type = headers.get('content-type');
  if (formType && type && type !== formType)
    headers.set(
      'content-type',
      formType.replace(/^[^;]*/, () => type),
    );
  const method = flags.request ?? (flags.head ? 'HEAD' : body || formType ? 'POST' : 'GET');
  return { method, headers, body, query };
}

/** Whether requests carry something that is meant only for the origins that the user named. */
export function mayHoldSecret({ header, user, oauth2Bearer, cookie }: Flags): boolean {
  return (header ?? user ?? oauth2Bearer ?? cookie) !== undefined;
}

/** This is for URLs that a server chooses. Their redirects must not take a secret to another origin. */
export function headerGuard(flags: Flags): { sendHeadersTo?: string[] } {
  return mayHoldSecret(flags) ? { sendHeadersTo: [] } : {};
}

export function withQuery(href: string, query: string | undefined): string {
  if (!query) return href;
  const url = new URL(href);
  url.search = url.search ? `${url.search}&${query}` : `?${query}`;
  return url.href;
}

function authorizationFrom({ oauth2Bearer, user }: Flags): string | undefined {
  if (oauth2Bearer !== undefined) return `Bearer ${oauth2Bearer}`;
  return user && `Basic ${Buffer.from(user).toString('base64')}`;
}

/** Headers holds one byte in each character, and curl sends UTF-8. */
export function asBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}

function headerLines(argument: string): string[] {
  const lines = argument.startsWith('@')
    ? new TextDecoder().decode(readInput(argument.slice(1))).split(/\r?\n/)
    : [argument];
  return lines.filter((line) => line.trim() !== '');
}

/** `Name:` removes a header, which gives no value, and `Name;` sends it empty. */
function splitHeader(line: string): [name: string, value: string | undefined] {
  const [, written, rest] = /^([^:;]+)(?::(.*)|;\s*)$/s.exec(line) ?? [];
  if (!written) throw usageError("-H takes 'Name: value', and one has no colon after its name");
  const [name, value] = [written.toLowerCase(), rest === undefined ? '' : rest.trim() || undefined];
  if (value !== undefined && RESERVED_HEADERS.includes(name)) throw usageError(`-H cannot set ${written}`);
  if (value === undefined && name === 'host') throw usageError('-H cannot remove Host');
  return [name, value];
}
