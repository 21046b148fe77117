// Lists with one item a line: a URL, or a JSON object.

import { asBytes } from '../flags/request.ts';
import { isMethod } from '../flags/values.ts';
import { type Entry, entryOf, type Item, NOT_UTF8, startsAsUrl, TOO_LONG, trimmed } from './entries.ts';
import type { LineQueue } from './line-queue.ts';

export async function* plainEntries(lines: LineQueue): AsyncGenerator<Entry, void> {
  for (let line = await lines.take(); line; line = await lines.take()) {
    if (line.text === undefined) yield { line: line.number, problem: TOO_LONG };
    else if (!isFiller(line.text)) yield plainEntry(line.number, trimmed(line.text), line.isSuspect);
  }
}

/** A blank line, a comment, a spreadsheet's empty row or the end-of-file mark of DOS. */
export function isFiller(text: string): boolean {
  return /^(#|\/\/\s|[\s,;|"\p{Cc}]*$)/u.test(trimmed(text));
}

function plainEntry(line: number, text: string, isSuspect: boolean): Entry {
  if (text.startsWith('{')) return jsonEntry(line, text, isSuspect);
  const url = unquoted(text.replace(/\s#(\s.*|\S.*\s.*)?$/, '').trim());
  if (startsAsUrl(url) && /\s/.test(url)) {
    return {
      line,
      problem: 'the line has more than a URL; write a space as %20, or add a header row with a url column',
    };
  }
  return entryOf(line, url);
}

/** A line in double quotes may be JSON, whose writers escape `&` or `/`. */
export function unquoted(text: string): string {
  try {
    if (text.startsWith('"')) return JSON.parse(text);
  } catch {
    // They are only quotes.
  }
  return text.replace(/^(["'<])(.*)(?:\1|>)$/, '$2');
}

/** An object's fields under lower-case names, or `undefined` if the text is no JSON object. */
export function fieldsOf(text: string): Record<string, unknown> | undefined {
  try {
    return Object.fromEntries(Object.entries(JSON.parse(text)).map(([name, value]) => [name.toLowerCase(), value]));
  } catch {
    return undefined;
  }
}

function jsonEntry(line: number, text: string, isSuspect: boolean): Entry {
  // Lines cut out of a JSON array keep their commas.
  const fields = fieldsOf(text.replace(/,$/, ''));
  if (!fields) return { line, problem: 'the line is not valid JSON' };
  const { url, id, method, headers, body } = fields;
  if (typeof url !== 'string') return { line, problem: 'the object has no "url" string' };
  if (id != null && typeof id !== 'string' && !Number.isSafeInteger(id)) {
    return { line, problem: '"id" must be a string, or a whole number of up to 15 digits' };
  }
  if (isSuspect && JSON.stringify([headers, body]).includes('\ufffd')) return { line, problem: NOT_UTF8 };
  const entry = entryOf(line, trimmed(url), String(id ?? ''));
  const problem = 'url' in entry ? addRequestFields(entry, method, headers, body) : undefined;
  return problem ? { line, problem } : entry;
}

/** Gives the problem, if there is one. */
function addRequestFields(item: Item, method: unknown, headers: unknown, body: unknown): string | undefined {
  if (method != null) {
    if (typeof method !== 'string' || !isMethod(method)) return '"method" is not an HTTP method';
    item.method = method.toUpperCase();
  }
  if (body != null) {
    // Writing an object out again would round its large numbers.
    if (typeof body !== 'string') return '"body" must be a string';
    item.body = body;
  }
  if (headers == null) return undefined;
  const problem = '"headers" must be an object of valid header names and values';
  if (typeof headers !== 'object' || Array.isArray(headers)) return problem;
  try {
    item.headers = new Headers(Object.entries(headers).map(([name, value]) => [name, asBytes(value)]));
    return undefined;
  } catch {
    return problem;
  }
}
