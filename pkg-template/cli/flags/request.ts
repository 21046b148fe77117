// The request that the flags describe, with the headers that curl would send.

import { readFileSync } from 'node:fs';
import { onFile, usageError } from '../failure.ts';
import type { DataFlag, Flags } from './parse.ts';

export interface RequestTemplate {
  method: string;
  headers: Headers;
  body: Uint8Array<ArrayBuffer> | undefined;
}

/** The transport manages these itself. */
const RESERVED_HEADERS = ['expect', 'keep-alive', 'transfer-encoding', 'upgrade'];

export function requestFrom(flags: Flags): RequestTemplate {
  const body = bodyFrom(flags.bodyParts);
  const isJson = flags.bodyParts.some(({ flag }) => flag === '--json');
  const headers = new Headers({ accept: isJson ? 'application/json' : '*/*' });
  if (body) headers.set('content-type', isJson ? 'application/json' : 'application/x-www-form-urlencoded');

  const given = (flags.header ?? []).flatMap(headerLines).map(splitHeader);
  if (!given.some(([name]) => name === 'user-agent')) {
    given.push(['user-agent', (flags.userAgent ?? `forbear/${PACKAGE_VERSION}`) || undefined]);
  }
  try {
    for (const [name] of given) headers.delete(name);
    for (const [name, value] of given) if (value !== undefined) headers.append(name, asBytes(value));
  } catch {
    throw usageError("a header's name or value has a character that HTTP does not allow");
  }
  return { method: flags.request ?? (body ? 'POST' : 'GET'), headers, body };
}

/** The contents of the file that `@name` or `@-` stands for. */
export function readReference(reference: string): Buffer {
  const name = reference.slice(1);
  return onFile('read', name === '-' ? 'standard input' : name, () => readFileSync(name === '-' ? 0 : name));
}

/** Headers holds one byte in each character, and curl sends UTF-8. */
export function asBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}

function headerLines(argument: string): string[] {
  const lines = argument.startsWith('@')
    ? new TextDecoder().decode(readReference(argument)).split(/\r?\n/)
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

function bodyFrom(parts: DataFlag[]): Uint8Array<ArrayBuffer> | undefined {
  if (parts.length === 0) return undefined;
  const pieces = parts.flatMap(({ flag, value }, index) => {
    const separator = Buffer.from(index === 0 || flag === '--json' ? '' : '&');
    if (!value.startsWith('@')) return [separator, Buffer.from(value)];
    const bytes = readReference(value);
    return [separator, flag === '--data' ? bytes.filter((byte) => byte !== 0x0a && byte !== 0x0d) : bytes];
  });
  return Buffer.concat(pieces);
}
