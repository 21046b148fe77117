// Asking for compression, and decoding it strictly: a stream that lacks its end is a body that broke off.

import { pipeline, type Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from 'node:zlib';
import { brokenBody, codedError, codeOf } from './errors.ts';
import { gzipFileIn, withoutStrayText } from './gzip.ts';
import { headerValues, isBodiless, type Reply, type Send } from './message.ts';
import { peek } from './peek.ts';

type Decoder = (firstByte: number) => Transform;
type Chunks = AsyncIterable<Uint8Array>;

const OPTIONS = { chunkSize: 64 << 10 };
const GUNZIP: Decoder = () => createGunzip(OPTIONS);
const DECODERS = new Map<string, Decoder>([
  ['gzip', GUNZIP],
  ['x-gzip', GUNZIP],
  ['br', () => createBrotliDecompress(OPTIONS)],
  // Some servers leave out the zlib wrapper, whose first byte names the method 8.
  ['deflate', (firstByte) => ((firstByte & 15) === 8 ? createInflate(OPTIONS) : createInflateRaw(OPTIONS))],
]);
/** Node 20 has no zstd, and that of 22 and 24 takes half a stream for a whole one. */
const UNDECODABLE = ['zstd', 'compress', 'x-compress', 'dcb', 'dcz'];
const MOST_ENCODINGS = 5;

export function withDecoding(send: Send): Send {
  return async (message) => {
    const { headers } = message;
    // A part of a compressed stream cannot be decoded.
    const accepted = headers.get('accept-encoding') ?? (headers.has('range') ? 'identity' : 'gzip, deflate, br');
    return decoded(await send({ ...message, headers: new Map(headers).set('accept-encoding', accepted) }));
  };
}

/** Other names are left out: servers put `identity`, `none` and even a charset there. */
function encodingsOf(contentEncoding: string): string[] {
  const names = contentEncoding.toLowerCase().match(/[^\s,]+/g) ?? [];
  return names.filter((name) => DECODERS.has(name) || UNDECODABLE.includes(name));
}

function decoded(reply: Reply): Reply {
  const encodings = headerValues(reply, 'content-encoding').flatMap(encodingsOf);
  if (encodings.length === 0 || isBodiless(reply.message.method, reply.status)) return reply;
  if (encodings.length > MOST_ENCODINGS || !encodings.every((name) => DECODERS.has(name))) {
    reply.cancel();
    throw codedError('ERR_UNSUPPORTED_ENCODING', 'The body is compressed, but not with gzip, deflate or br');
  }
  // Where only the close of the connection ends a body, an empty one may have been cut before its first byte.
  const isFramed =
    reply.version === '2' || ['content-length', 'transfer-encoding'].some((name) => headerValues(reply, name)[0]);
  const decoders = encodings.map((name) => DECODERS.get(name) as Decoder);
  const decodeAll = (chunks: Chunks): Chunks => decoders.reduceRight((it, one) => decode(it, one, isFramed), chunks);
  let keepsGzip = false;
  const keepGzip = (): void => {
    keepsGzip = true;
  };
  // A decoder stops at an error or at the end of its stream, and whatever follows would hold the connection.
  async function* body(): Chunks {
    try {
      yield* keepsGzip ? gzipFileIn(reply.body, decodeAll, isFramed) : decodeAll(reply.body);
    } finally {
      reply.cancel();
    }
  }
  return { ...reply, body: body(), keepGzip };
}

async function* decode(chunks: Chunks, decoderFor: Decoder, isFramed: boolean): Chunks {
  const [[first], all] = await peek(chunks, (some) => some.length > 0);
  if (!first && isFramed) return;
  if (!first) throw brokenBody();
  const decoder = decoderFor(first[0] ?? 0);
  let size = 0;
  // An empty write is called back once all before it has been decoded.
  const decodedSize = (): Promise<number> =>
    new Promise((resolve) => decoder.write(new Uint8Array(), () => resolve(size + decoder.readableLength)));
  try {
    // The iteration meets any error of the pipeline.
    for await (const chunk of pipeline(
      decoderFor === GUNZIP ? withoutStrayText(all, decodedSize) : all,
      decoder,
      () => {},
    )) {
      size += chunk.length;
      yield chunk;
    }
  } catch (error) {
    throw codeOf(error) === 'Z_BUF_ERROR' ? brokenBody() : error;
  }
}
