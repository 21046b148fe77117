// Telling from its first lines what kind of list a file is, or why it is none.

import { type CommandError, usageError } from '../failure.ts';
import { type Columns, cellsOf } from './csv.ts';
import { startsAsUrl, trimmed } from './entries.ts';
import type { LineQueue } from './line-queue.ts';
import type { Line } from './lines.ts';
import { fieldsOf, isFiller, unquoted } from './plain.ts';

const DELIMITERS = [',', ';', '\t', '|'];
/** How many lines of title may stand above the header. */
const MOST_LEADING_LINES = 100;
const URL_IN_A_LATER_CELL = /[,;\t|]\s*"?https?:\/\//i;

/** The columns of a CSV list, whose header is then taken from `lines`; `undefined` for a list with one item a line. */
export async function findColumns(lines: LineQueue, name: string): Promise<Columns | undefined> {
  const leading: Line[] = [];
  while (leading.length < MOST_LEADING_LINES) {
    const line = await lines.take();
    if (!line) break;
    const text = trimmed(line.text ?? '?');
    const refuse = (cause: string): CommandError => usageError(`line ${line.number} of ${name} ${cause}`);
    const columns = await headerIn(line.text ?? '', refuse);
    if (columns) return columns;
    if (isFiller(text)) continue;
    refuseOtherJson(text, refuse);
    if (text.startsWith('{') || startsAsUrl(unquoted(text).replace(/^["'<]/, ''))) {
      if (!text.startsWith('{') && (await isTableRow(text, leading.at(-1)))) throw noUrlColumn(name, leading.at(-1));
      lines.putBack([...leading, line]);
      return undefined;
    }
    leading.push(line);
  }
  if (leading.some(({ text }) => URL_IN_A_LATER_CELL.test(text ?? ''))) throw noUrlColumn(name, leading[0]);
  if (leading.length === 0) return undefined;
  throw usageError(
    `${name} has no URL that begins with http:// or https://, and no header with a url column, ` +
      `up to line ${leading.at(-1)?.number}`,
  );
}

async function headerIn(text: string, refuse: (cause: string) => Error): Promise<Columns | undefined> {
  // A column may be called "#". Any other line that begins so is a comment.
  if (!/url/i.test(text) || /^\s*(#(?![,;\t|])|\{|"?https?:)/i.test(text)) return undefined;
  for (const delimiter of DELIMITERS) {
    const cells = await cellsOf(text, delimiter);
    // A row that holds a URL is data or a title, even if one of its cells says "url".
    if (!Array.isArray(cells) || cells.some(startsAsUrl)) continue;
    const names = cells.map((cell) => cell.toLowerCase());
    if (!names.includes('url')) continue;
    const twice = ['url', 'id'].find((name) => names.indexOf(name) !== names.lastIndexOf(name));
    if (twice) throw refuse(`has two columns named ${twice}; rename one`);
    return { delimiter, names };
  }
  return undefined;
}

function refuseOtherJson(text: string, refuse: (cause: string) => Error): void {
  if (/^\[\s*($|["{\]])/.test(text)) throw refuse("begins a JSON array; write one item a line, as jq -c '.[]' does");
  if (text === '{') throw refuse('begins JSON that spans lines; write one object a line, as jq -c does');
  const fields = (text.startsWith('{') && fieldsOf(text)) || {};
  if (fields.format === 'forbear-journal' || ('attempts' in fields && 'status' in fields && 'line' in fields)) {
    throw refuse(
      "is forbear's own output, whose URLs lack their query strings; " +
        'to repair a run, give its first list again, with --journal',
    );
  }
}

/** Whether a line that begins with a URL is split as the line above it is, which then is a header. */
async function isTableRow(text: string, above: Line | undefined): Promise<boolean> {
  for (const delimiter of DELIMITERS) {
    const [header, row] = [await cellsOf(above?.text ?? '', delimiter), await cellsOf(text, delimiter)];
    if (Array.isArray(header) && Array.isArray(row) && header.length > 1 && header.length === row.length) return true;
  }
  return false;
}

function noUrlColumn(name: string, header: Line | undefined): CommandError {
  return usageError(
    `${name} is a table from line ${header?.number}, with no header that names a url column; add or rename one`,
  );
}
