// The lines of -o: writing one, and reading back all of one but its body.

import type { Outcome } from 'forbear';
import { isJson } from '../../journal/format.ts';
import type { Item } from '../list/entries.ts';

export type Content = { body: string } | { bodyBase64: string } | { file: string };

export interface ResultHead {
  id: string;
  line: number;
  url: string;
  status: number;
  attempts: number;
}

const START = '{"id":"';
// Inside a JSON string a quote has a backslash before it, so this can only be the field.
const LAST_HEAD_FIELD = ',"attempts":';

export function resultLine(
  { id, url, status, attempts }: Outcome,
  { line, page }: Item,
  finalUrl: string | undefined,
  content: Content,
): string {
  return jsonLine({ id, line, page, url, finalUrl, status, attempts, ...content });
}

/** JSON leaves the control characters above ASCII as they are, and a terminal obeys them. */
export function jsonLine(record: object): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(record).replace(/[\x7f-\x9f\u2028\u2029\p{Bidi_Control}]/gu, escaped);
}

/** `undefined` for a line that is no result. */
export function headOf(line: Buffer): ResultHead | undefined {
  const field = line.indexOf(LAST_HEAD_FIELD);
  if (
    field < 0 ||
    !line
      .toString('latin1', Math.max(0, line.length - 3))
      .trimEnd()
      .endsWith('"}')
  )
    return undefined;
  try {
    const head = JSON.parse(`${line.toString('utf8', 0, line.indexOf(',', field + 1))}}`);
    return typeof head.id === 'string' && 'line' in head && 'status' in head ? head : undefined;
  } catch {
    return undefined;
  }
}

/** Whether text without a line end is what a run left when it died in a write, and so holds nothing of the user's. */
export function isTornResult(tail: Buffer): boolean {
  return START.startsWith(tail.toString('latin1', 0, START.length)) && !isJson(tail);
}
