// The two ways in which servers get gzip wrong: text after its end, and a .gz file that is labelled as an encoding.

import { Readable } from 'node:stream';
import { constants, createGzip, gunzipSync } from 'node:zlib';
import type { PlainResponse } from '../platform/plain-fetch.ts';
import { KEEP_GZIP, type Marked } from '../platform/response-marks.ts';
import { peek } from './peek.ts';

type Chunks = AsyncIterable<Uint8Array>;

/** No byte of text is below a tab (9). A gzip stream ends with the top byte of its size, which is below 9 up to 144 MiB. */
const LEAST_TEXT_BYTE = 9;
const LEAST_SIZE_ENDING_AS_TEXT = LEAST_TEXT_BYTE * 2 ** 24;
const MOST_STRAY_BYTES = 1024;
/** Enough for a header and the start of the first block. */
const PEEKED_BYTES = 1024;

const GZIP_NAME = /\.(gz|tgz|svgz)$/i;
const GZIP_TYPE = /^application\/(x-)?gzip\b/i;

/** Leaves out text that follows the stream, such as a script's newline. gunzip would take it for the start of another. */
export async function* withoutStrayText(chunks: Chunks, decodedSize: () => Promise<number>): Chunks {
  let held: Uint8Array = new Uint8Array();
  for await (const chunk of chunks) {
    const bytes = held.length > 0 && chunk.length < MOST_STRAY_BYTES ? Buffer.concat([held, chunk]) : chunk;
    if (held.length > 0 && bytes === chunk) yield held;
    const tail = bytes.subarray(-MOST_STRAY_BYTES);
    held = tail.subarray(tail.findLastIndex((byte) => byte < LEAST_TEXT_BYTE) + 1);
    if (held.length < bytes.length) yield bytes.subarray(0, bytes.length - held.length);
  }
  if (held.length > 0 && (await decodedSize()) >= LEAST_SIZE_ENDING_AS_TEXT) yield held;
}

/**
 * The gzip file in an encoded body. That is the body as it is, unless the server has compressed the file once more.
 * Unless the body `isFramed` by a length or by chunks, only decoding it can show that it was not cut.
 */
export async function* gzipFileIn(encoded: Chunks, decode: (chunks: Chunks) => Chunks, isFramed: boolean): Chunks {
  const [start, all] = await peekStart(encoded);
  if (holdsGzip(start)) yield* decode(all);
  else yield* isFramed ? all : checkedBy(decode, all);
}

async function* checkedBy(decode: (chunks: Chunks) => Chunks, chunks: Chunks): Chunks {
  const taken: Uint8Array[] = [];
  async function* noted(): Chunks {
    for await (const chunk of chunks) {
      taken.push(chunk);
      yield chunk;
    }
  }
  for await (const _ of decode(noted())) yield* taken.splice(0);
  yield* taken;
}

function holdsGzip(start: Buffer): boolean {
  try {
    return isGzip(gunzipSync(start, { finishFlush: constants.Z_SYNC_FLUSH }));
  } catch {
    return false;
  }
}

/** The body as a file should hold it. A gzip file stays one, unless it is saved under its name without the `.gz`. */
export function bodyToSave(response: PlainResponse & Marked, name = ''): Chunks | null {
  const { body, headers, url, [KEEP_GZIP]: keepGzip } = response;
  if (!body || !/^(x-)?gzip$/i.test(headers.get('content-encoding') ?? '')) return body;
  const path = url.split('?', 1)[0] as string;
  const isNamedSo = [path, name].some((it) => GZIP_NAME.test(it));
  const isUnpackedOnPurpose = name !== '' && path.endsWith(`/${name}.gz`);
  if (isUnpackedOnPurpose || !(isNamedSo || GZIP_TYPE.test(headers.get('content-type') ?? ''))) return body;
  keepGzip?.();
  return keepGzip ? body : packedAgain(body);
}

/** Node's own fetch always decodes, so the closest to the file that was served is another gzip of its contents. */
async function* packedAgain(body: Chunks): Chunks {
  const [start, all] = await peekStart(body);
  yield* isGzip(start) ? all : Readable.from(all).compose(createGzip());
}

function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

async function peekStart(chunks: Chunks): Promise<[start: Buffer, all: Chunks]> {
  const [first, all] = await peek(chunks, (some) => some.reduce((sum, it) => sum + it.length, 0) >= PEEKED_BYTES);
  return [Buffer.concat(first).subarray(0, PEEKED_BYTES), all];
}
