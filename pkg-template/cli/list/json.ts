// Items written as JSON: an object on a line, or the elements of an array.

import { usageError } from '../failure.ts';
import { asBytes } from '../flags/request.ts';
import { isMethod } from '../flags/values.ts';
import { type Entry, entryOf, type Item, NOT_UTF8, trimmed } from './entries.ts';
import { type Settings, urlNameOf } from './settings.ts';
import type { Text } from './text.ts';

/** An array is parsed whole, so that a broken one is refused before any request. */
const LONGEST_ARRAY = 64 << 20;
const AS_LINES = "write one item a line, as jq -c '.[]' does";

/** `undefined` for text that is not JSON. */
export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function beginsArray(text: string): boolean {
  return /^\s*\[\s*["{[\]]/.test(text);
}

/** An element's place in the array stands for its line. */
export async function arrayEntries({ pieces, isSuspect }: Text, settings: Settings): Promise<Entry[]> {
  const { name } = settings;
  let text = '';
  for await (const piece of pieces) {
    text += piece;
    if (text.length > LONGEST_ARRAY) throw usageError(`${name} is a JSON array of over 64 MiB; ${AS_LINES}`);
  }
  const elements = parsed(text.trim());
  if (!Array.isArray(elements)) {
    throw usageError(`${name} begins as a JSON array, but is not valid JSON; repair it, or ${AS_LINES}`);
  }
  refuseOwnOutput(elements[0], name);
  return elements.map((element, at) =>
    typeof element === 'string'
      ? entryOf(at + 1, trimmed(element))
      : objectEntry(at + 1, element, isSuspect(), settings),
  );
}

export function refuseOwnOutput(first: unknown, place: string): void {
  const fields = fieldsOf(first);
  if (fields.format === 'forbear-journal' || (isOwnOutput(fields) && !fields.fullurl)) {
    throw usageError(
      `${place} is forbear's own output, whose URLs lack their query strings; ` +
        'to repair a run, give its first list again, with --journal. Under --full-urls, --failed writes a list',
    );
  }
}

function isOwnOutput(fields: Record<string, unknown>): boolean {
  return 'attempts' in fields && 'status' in fields && 'line' in fields;
}

export function objectEntry(line: number, object: unknown, isSuspect: boolean, settings: Settings): Entry {
  const urlName = urlNameOf(settings);
  const fields = fieldsOf(object);
  const { [urlName]: url, id, method, headers } = fields;
  // In a line of --failed, "body" is the server's.
  const body = isOwnOutput(fields) ? undefined : fields.body;
  if (isOwnOutput(fields) && url !== null && (!fields.fullurl || fields.hadownrequest)) {
    return { line, problem: 'this failure was written without its query, headers or body; give its first line again' };
  }
  if (typeof url !== 'string') {
    return { line, problem: `the item has no "${urlName}" string; --url-column names another field` };
  }
  if (id != null && typeof id !== 'string' && !Number.isSafeInteger(id)) {
    return { line, problem: '"id" must be a string, or a whole number of up to 15 digits' };
  }
  if (isSuspect && JSON.stringify([headers, body]).includes('\ufffd')) return { line, problem: NOT_UTF8 };
  const entry = entryOf(line, trimmed(url), String(id ?? ''));
  const problem = 'url' in entry ? addRequestFields(entry, method, headers, body) : undefined;
  return problem ? { line, problem } : entry;
}

/** An object's fields under lower-case names. */
function fieldsOf(object: unknown): Record<string, unknown> {
  return Object.fromEntries(Object.entries(object ?? {}).map(([name, value]) => [name.toLowerCase(), value]));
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
