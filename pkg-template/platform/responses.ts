// The headers of any client's response, and the causes of any runtime's error, as text for the core.

import { isObject } from './values.ts';

interface HeaderBag {
  forEach?(visit: (value: unknown, name: string) => void): void;
  get?(name: string): unknown;
}

let wantedNames = new Set<string>();
let longestValue = 0;

export function learnHeaderNames(names: string, longest: number): void {
  wantedNames = new Set(names.split(' '));
  longestValue = longest;
}

/** Lines of `name:value` for the headers that the core reads. An overlong value is never copied. */
export function headerLines(headers: HeaderBag | [string, unknown][] | null | undefined): string {
  let lines = '';
  const add = (value: unknown, name: string): void => {
    const lowered = name.toLowerCase();
    if (!wantedNames.has(lowered) || value == null) return;
    // An array of repeated headers joins with commas, as it should.
    const text = String(value);
    if (text.length <= longestValue) lines += `${lowered}:${text.replaceAll('\n', ' ')}\n`;
  };
  if (Array.isArray(headers)) for (const [name, value] of headers) add(value, name);
  else if (typeof headers?.forEach === 'function') headers.forEach(add);
  else if (typeof headers?.get === 'function') for (const name of wantedNames) add(headers.get(name), name);
  else for (const [name, value] of Object.entries(headers ?? {})) add(value, name);
  return lines;
}

/** Enough for every known shape, and an end for a cycle of causes. */
const MOST_LINKS = 6;
const LONGEST_FIELD = 2048;

/** An error and its causes as lines of `name`, `code` and `message`, separated by tabs. */
export function describeError(error: unknown): string {
  const field = (value: unknown): string => {
    if (typeof value !== 'string') return '';
    // Runtimes put the telling words before or after a URL of any length.
    const short =
      value.length > LONGEST_FIELD ? value.slice(0, LONGEST_FIELD / 2) + value.slice(-LONGEST_FIELD / 2) : value;
    return short.replace(/[\t\n]/g, ' ');
  };
  return causesOf(error)
    .map((link) => [link.name, link.code, link.message].map(field).join('\t'))
    .join('\n');
}

export function causesOf(error: unknown): Record<string, unknown>[] {
  const links: Record<string, unknown>[] = [];
  for (let link = error; isObject(link) && links.length < MOST_LINKS; ) {
    const fields = link as Record<string, unknown>;
    links.push(fields);
    link = fields.cause ?? (Array.isArray(fields.errors) ? fields.errors[0] : undefined);
  }
  return links;
}
