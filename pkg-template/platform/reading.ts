// Reading a body for `request`: counting its bytes, and telling a broken connection from a refused record.

import { ContentError } from '../errors.ts';
import { Additions } from './additions.ts';
import { BodyParts, brokenBody, Part } from './body-parts.ts';
import { decodeUtf8, joinChunks, viewOf } from './bytes.ts';
import { decodeDeclared } from './charset.ts';
import type { BodyStart } from './command-options.ts';
import { type PlainResponse, type Received, takesPlainResponse } from './plain-fetch.ts';
import { KEEP_GZIP, type Marked, rebuilt } from './response-marks.ts';

/** `'start'` is the first `maxBytes` of a body, however long it is. */
type Read = 'text' | 'json' | 'bytes' | 'start' | ((response: PlainResponse, context: object) => unknown);

export const TOO_LARGE = 'ERR_BODY_TOO_LARGE';

/** What the context of a `read` function is made of. Only a collection has an `item`. */
interface Facts extends BodyStart {
  attempt: number;
  item: unknown;
  url: string;
}

/** What happened, with the value or the error. The core decides what that means. */
interface ReadResult {
  kind: 'value' | 'broken' | 'interrupted' | 'refused';
  value?: unknown;
  added?: unknown;
}

/** The reading of one record. Each method gives its result when it is over, or when the body breaks off. */
export class BodyReader {
  isInterrupted = false;
  readonly #response: Received & Marked;
  readonly #parts: BodyParts;
  #end: Promise<ReadResult> | undefined;
  #settle: (reading: ReadResult) => void = () => {};

  constructor(response: Received, attempt: AbortController | undefined, keptBytes: number, size?: number) {
    this.#response = response;
    this.#parts = new BodyParts(new Part(response, attempt), keptBytes, size, (error) => {
      this.isInterrupted = !attempt?.signal.aborted;
      this.#settle({ kind: 'interrupted', value: error });
    });
  }

  get bytes(): number {
    return this.#parts.bytes;
  }

  get isWorking(): boolean {
    return this.#parts.isWorking || this.isWhole;
  }

  get isWhole(): boolean {
    return this.#parts.isWhole || !this.#response.body;
  }

  /**
   * A body that is there already is read at once. A `former` reading that was waiting for the rest of its body ends
   * first, since both may write to one place.
   */
  begin(read: Read = 'text', maxBytes: number, facts: Facts, former?: BodyReader): ReadResult | Promise<ReadResult> {
    const body = new CountedBody(this.#response, this.#parts, maxBytes);
    const whole = (read === 'text' || read === 'json' || read === 'bytes') && !former && this.#parts.takeWhole();
    if (whole) {
      body.release();
      return this.bytes > maxBytes ? tooLarge() : recordOf(read, whole, body);
    }
    const start = (): Promise<ReadResult> => readRecord(body, read, facts);
    this.#end = former?.isInterrupted ? former.abandon().then(start) : start();
    return this.#next();
  }

  continueWith(response: Received, attempt: AbortController | undefined, size: number): Promise<ReadResult> {
    this.isInterrupted = false;
    this.#parts.continueWith(new Part(response, attempt), size);
    return this.#next();
  }

  abandon(): Promise<ReadResult> {
    this.#parts.abandon();
    return this.#next();
  }

  #next(): Promise<ReadResult> {
    return new Promise((resolve) => {
      this.#settle = resolve;
      void this.#end?.then(resolve);
    });
  }
}

async function readRecord(body: CountedBody, read: Read, facts: Facts): Promise<ReadResult> {
  let reading: ReadResult;
  try {
    if (typeof read === 'function') reading = await readWith(read, body, facts);
    else reading = recordOf(read, await body.whole(read === 'start'), body);
  } catch (error) {
    reading = { kind: 'refused', value: error };
  }
  body.release();
  // A `read` that caught the stream's error has still seen only part of a record.
  return body.fault ?? reading;
}

async function readWith(read: Exclude<Read, string>, body: CountedBody, facts: Facts): Promise<ReadResult> {
  const { attempt, item, url, keptBytes, version } = facts;
  const isPlain = takesPlainResponse(read);
  const response = isPlain ? body.asPlainResponse() : body.asResponse();
  const context = isPlain ? { attempt, keptBytes, version } : { attempt };
  if (item === undefined) return { kind: 'value', value: await read(response, context) };
  const additions = new Additions(response.url || url);
  const value = await read(response, { ...context, item, add: additions.add });
  return { kind: 'value', value, added: additions.close() };
}

function recordOf(format: Read, chunks: Uint8Array[], body: CountedBody): ReadResult {
  if (format === 'bytes' || format === 'start') return { kind: 'value', value: joinChunks(chunks) };
  const text = decodeText(viewOf(chunks), format === 'text' ? body.contentType : null);
  if (format === 'text') return { kind: 'value', value: text };
  try {
    return { kind: 'value', value: text === '' ? null : JSON.parse(text) };
  } catch {
    if (!isUnclosed(text) || !body.mayHideCut)
      return { kind: 'refused', value: new ContentError('the body is not valid JSON') };
    return { kind: 'broken', value: brokenBody() };
  }
}

function tooLarge(): ReadResult {
  const error = new ContentError('the body is larger than maxBodyBytes');
  return { kind: 'refused', value: Object.assign(error, { code: TOO_LARGE }) };
}

function isUnclosed(json: string): boolean {
  const text = json.trim();
  return (text.startsWith('{') && !text.endsWith('}')) || (text.startsWith('[') && !text.endsWith(']'));
}

/** Read as UTF-8, a page in another charset would lose its letters without a sign. */
function decodeText(bytes: Uint8Array, contentType: string | null): string {
  return decodeDeclared(bytes, contentType) ?? decodeUtf8(bytes);
}

class CountedBody {
  readonly #response: Received & Marked;
  readonly #parts: BodyParts;
  readonly #maxBytes: number;
  #isTooLarge = false;

  constructor(response: Received, parts: BodyParts, maxBytes: number) {
    this.#response = response;
    this.#parts = parts;
    this.#maxBytes = maxBytes;
  }

  get fault(): ReadResult | undefined {
    const { failure } = this.#parts;
    return this.#isTooLarge ? tooLarge() : failure && { kind: 'broken', value: failure.error };
  }

  get contentType(): string | null {
    return this.#response.headers.get('content-type');
  }

  /** Node's fetch checks the end of neither a compressed stream nor chunks that close their connection. */
  get mayHideCut(): boolean {
    const { headers } = this.#response;
    return headers.has('content-encoding') || (headers.get('connection') === 'close' && !headers.has('content-length'));
  }

  /** With `mayCut`, a body that is too large is read until it is, and that is no fault. */
  async whole(mayCut: boolean): Promise<Uint8Array[]> {
    const chunks: Uint8Array[] = [];
    while (!mayCut || this.#parts.bytes < this.#maxBytes) {
      const chunk = await this.#parts.next();
      if (!mayCut) this.#checkSize();
      if (!chunk) break;
      chunks.push(chunk);
    }
    return chunks;
  }

  /** The same response, with a body that is counted as it is read. */
  asResponse(): Response {
    const original = this.#response;
    if (!('isPlain' in original) && (!original.body || [204, 205, 304].includes(original.status))) return original;
    const pull = async (stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      const chunk = await this.#parts.next();
      this.#checkSize();
      if (chunk) stream.enqueue(chunk);
      else stream.close();
    };
    const body = new ReadableStream({ pull, cancel: () => this.release() }, { highWaterMark: 0 });
    const counted = rebuilt(original, body);
    return Object.defineProperty(counted, 'json', { value: async () => parseQuietly(await counted.text()) });
  }

  asPlainResponse(): PlainResponse & Marked {
    const { status, url, headers, [KEEP_GZIP]: keepGzip } = this.#response;
    return { status, url, headers, body: this.#chunks(), [KEEP_GZIP]: keepGzip };
  }

  release(): void {
    this.#parts.release();
  }

  async *#chunks(): AsyncGenerator<Uint8Array, void> {
    for (let chunk = await this.#parts.next(); chunk; chunk = await this.#parts.next()) {
      this.#checkSize();
      yield chunk;
    }
  }

  #checkSize(): void {
    if (this.#parts.bytes <= this.#maxBytes) return;
    this.#isTooLarge = true;
    this.release();
    throw Object.assign(new RangeError('The body is larger than maxBodyBytes'), { code: TOO_LARGE });
  }
}

/** The runtime's own SyntaxError quotes the body. */
function parseQuietly(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new SyntaxError('The body is not valid JSON');
  }
}
