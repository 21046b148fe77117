// A list's bytes as numbered lines, whatever its encoding and line ends.

import { usageError } from '../failure.ts';

export interface Line {
  number: number;
  /** `undefined` for a line that is too long to hold. */
  text: string | undefined;
}

export const LONGEST_LINE = 1 << 20;
const SNIFFED_BYTES = 4;

const OTHER_FORMATS: [signature: string, advice: string][] = [
  ['504b0304', 'a spreadsheet or a zip archive; save it as CSV'],
  ['d0cf11e0', 'an Excel workbook; save it as CSV'],
  ['1f8b', 'compressed; pipe it through gunzip and give - as the list'],
  ['fffe0000', 'in UTF-32; save it as UTF-8'],
  ['0000', 'binary or in UTF-32; save it as UTF-8 text'],
];

export async function* readLines(chunks: AsyncIterable<Buffer>, name: string): AsyncGenerator<Line, void> {
  let number = 0;
  let partial: string | undefined = '';
  let afterReturn = false;
  for await (const text of decode(chunks, name)) {
    if (text === '') continue;
    const pieces = text.slice(afterReturn && text.startsWith('\n') ? 1 : 0).split(/\r\n|\r|\n/);
    afterReturn = text.endsWith('\r');
    for (const [index, piece] of pieces.entries()) {
      if (index > 0) {
        yield { number: ++number, text: partial };
        partial = '';
      }
      partial = partial === undefined || partial.length + piece.length > LONGEST_LINE ? undefined : partial + piece;
    }
  }
  if (partial !== '') yield { number: ++number, text: partial };
}

async function* decode(chunks: AsyncIterable<Buffer>, name: string): AsyncGenerator<string, void> {
  let decoder: TextDecoder | undefined;
  let head = Buffer.alloc(0);
  for await (const chunk of chunks) {
    if (decoder) yield decoder.decode(chunk, { stream: true });
    else {
      head = Buffer.concat([head, chunk]);
      if (head.length < SNIFFED_BYTES) continue;
      decoder = decoderFor(head, name);
      yield decoder.decode(head, { stream: true });
    }
  }
  yield decoder ? decoder.decode() : decoderFor(head, name).decode(head);
}

function decoderFor(head: Buffer, name: string): TextDecoder {
  const start = head.toString('hex', 0, SNIFFED_BYTES);
  const other = OTHER_FORMATS.find(([signature]) => start.startsWith(signature));
  if (other) throw usageError(`${name} is ${other[1]}`);
  // Without a byte order mark, UTF-16 shows by the zero byte in each ASCII character.
  if (start.startsWith('fffe') || head[1] === 0) return new TextDecoder('utf-16le');
  return new TextDecoder(start.startsWith('feff') || head[0] === 0 ? 'utf-16be' : 'utf-8');
}
