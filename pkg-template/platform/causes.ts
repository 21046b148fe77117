// Any runtime's error and its causes, as text for the core: a line for each, with fields separated by tabs.

import { isObject } from './values.ts';

/** Enough for every known shape, and an end for a cycle of causes. */
const MOST_LINKS = 6;
const LONGEST_FIELD = 2048;

export function describeError(error: unknown): string {
  return describe(error, (link) => [link.name, link.code, link.message]);
}

/** The servers that the error says could not be reached. */
export function describePeers(error: unknown): string {
  return describe(error, (link) => [link.hostname, link.address, link.port && String(link.port)]);
}

function describe(error: unknown, fieldsOf: (link: Record<string, unknown>) => unknown[]): string {
  const lines: string[] = [];
  for (let next = error; isObject(next) && lines.length < MOST_LINKS; ) {
    const link = next as Record<string, unknown>;
    lines.push(fieldsOf(link).map(field).join('\t'));
    next = link.cause ?? (Array.isArray(link.errors) ? link.errors[0] : undefined);
  }
  return lines.join('\n');
}

function field(value: unknown): string {
  if (typeof value !== 'string') return '';
  // Runtimes put the telling words before or after a URL of any length.
  const short =
    value.length > LONGEST_FIELD ? value.slice(0, LONGEST_FIELD / 2) + value.slice(-LONGEST_FIELD / 2) : value;
  return short.replace(/[\t\n]/g, ' ');
}
