// A list's bytes as numbered lines, whatever its encoding and line ends.

import { usageError } from '../failure.ts';

export interface Line {
  number: number;
  /** `undefined` for a line that is too long to hold. */
  text: string | undefined;
  /** Whether the list has had bytes that are no text, so that a U+FFFD may stand for a lost character. */
  isSuspect: boolean;
}

type Decoder = (bytes: Buffer | undefined, stream: boolean) => string;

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
  let isSuspect = false;
  for await (const text of decode(chunks, name, () => (isSuspect = true))) {
    if (text === '') continue;
    const pieces = text.slice(afterReturn && text.startsWith('\n') ? 1 : 0).split(/\r\n|\r|\n/);
    afterReturn = text.endsWith('\r');
    for (const [index, piece] of pieces.entries()) {
      if (index > 0) {
        yield { number: ++number, text: partial, isSuspect };
        partial = '';
      }
      partial = partial === undefined || partial.length + piece.length > LONGEST_LINE ? undefined : partial + piece;
    }
  }
  if (partial !== '') yield { number: ++number, text: partial, isSuspect };
}

async function* decode(chunks: AsyncIterable<Buffer>, name: string, onLoss: () => void): AsyncGenerator<string, void> {
  let decoder: Decoder | undefined;
  let head = Buffer.alloc(0);
  for await (const chunk of chunks) {
    if (decoder) yield decoder(chunk, true);
    else {
      head = Buffer.concat([head, chunk]);
      if (head.length < SNIFFED_BYTES) continue;
      decoder = decoderFor(encodingOf(head, name), onLoss);
      yield decoder(head, true);
    }
  }
  yield decoder ? decoder(undefined, false) : decoderFor(encodingOf(head, name), onLoss)(head, false);
}

/** A lenient decoder does not say whether a U+FFFD is its own, so a strict one runs beside it. */
function decoderFor(encoding: string, onLoss: () => void): Decoder {
  const [lenient, strict] = [new TextDecoder(encoding), new TextDecoder(encoding, { fatal: true })];
  return (bytes, stream) => {
    try {
      strict.decode(bytes, { stream });
    } catch {
      onLoss();
    }
    return lenient.decode(bytes, { stream });
  };
}

function encodingOf(head: Buffer, name: string): string {
  const start = head.toString('hex', 0, SNIFFED_BYTES);
  const other = OTHER_FORMATS.find(([signature]) => start.startsWith(signature));
  if (other) throw usageError(`${name} is ${other[1]}`);
  // Without a byte order mark, UTF-16 shows by the zero byte in each ASCII character.
  if (start.startsWith('fffe') || head[1] === 0) return 'utf-16le';
  return start.startsWith('feff') || head[0] === 0 ? 'utf-16be' : 'utf-8';
}
