// A list's bytes as text, whatever its compression and encoding.

import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { peek } from '../../node/peek.ts';
import { CommandError, codeOf, EXIT, usageError } from '../failure.ts';

export interface Text {
  pieces: AsyncIterable<string>;
  /** Whether the list has had bytes that are no text, so that a U+FFFD may stand for a lost character. */
  isSuspect(): boolean;
}

type Decoder = (bytes: Buffer | undefined, stream: boolean) => string;

const SNIFFED_BYTES = 4;
const GZIP = '1f8b';

const OTHER_FORMATS: [signature: string, advice: string][] = [
  ['504b0304', 'a spreadsheet or a zip archive; save it as CSV'],
  ['d0cf11e0', 'an Excel workbook; save it as CSV'],
  [GZIP, 'compressed twice; pipe it through gunzip and give - as the list'],
  ['fffe0000', 'in UTF-32; save it as UTF-8'],
  ['0000', 'binary or in UTF-32; save it as UTF-8 text'],
];

export async function readText(source: AsyncIterable<Buffer>, name: string): Promise<Text> {
  let [head, chunks] = await sniff(source);
  if (head.toString('hex', 0, 2) === GZIP) [head, chunks] = await sniff(gunzipped(chunks, name));
  let isSuspect = false;
  const decode = decoderFor(encodingOf(head, name), () => (isSuspect = true));
  async function* pieces(): AsyncGenerator<string, void> {
    for await (const chunk of chunks) yield decode(chunk, true);
    yield decode(undefined, false);
  }
  return { pieces: pieces(), isSuspect: () => isSuspect };
}

async function sniff(source: AsyncIterable<Buffer>): Promise<[head: Buffer, all: AsyncIterable<Buffer>]> {
  const [first, all] = await peek(source, (chunks) => Buffer.concat(chunks).length >= SNIFFED_BYTES);
  return [Buffer.concat(first), all];
}

async function* gunzipped(chunks: AsyncIterable<Buffer>, name: string): AsyncGenerator<Buffer, void> {
  try {
    // The iteration meets any error of the pipeline.
    yield* pipeline(chunks, createGunzip(), () => {});
  } catch (error) {
    if (!codeOf(error)?.startsWith('Z_')) throw error;
    throw new CommandError(EXIT.read, `cannot read ${name}: its gzip data is damaged or cut short`);
  }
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
