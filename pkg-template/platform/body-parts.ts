// One body that may come in several responses. When one breaks off, its reader waits for the next, or for the end.

import type { PlainChunks, Received } from './plain-fetch.ts';

/** node-fetch's body. */
interface NodeStream extends AsyncIterable<Uint8Array> {
  destroy(): unknown;
}

interface Source {
  read(): Promise<{ value?: Uint8Array | undefined }>;
  cancel(): Promise<unknown> | undefined;
}

/** One response's body, which ends when its attempt is aborted. */
export class Part {
  /** Set once it has failed. */
  failure: { error: unknown } | undefined;
  readonly #response: Received;
  readonly #signal: AbortSignal | undefined;
  #source: Source | undefined;
  #isOver = false;

  constructor(response: Received, attempt: AbortController | undefined) {
    this.#response = response;
    // A transport may ignore its signal.
    this.#signal = attempt?.signal;
    this.#signal?.addEventListener('abort', this);
  }

  handleEvent(): void {
    this.fail(this.#signal?.reason);
  }

  /** `undefined` at the end, and after a failure. */
  async next(): Promise<Uint8Array | undefined> {
    try {
      const chunk = this.#isOver ? undefined : (await this.#open()?.read())?.value;
      this.#isOver ||= chunk === undefined;
      return this.failure ? undefined : chunk;
    } catch (error) {
      if (!this.#isOver) this.fail(error);
      return undefined;
    }
  }

  takeWhole(): Uint8Array[] | undefined {
    const chunks = (this.#response.body as PlainChunks | null)?.takeWhole?.();
    if (chunks) this.#isOver = true;
    return chunks;
  }

  fail(error: unknown): void {
    this.failure ??= { error };
    this.release();
  }

  release(): void {
    // The listener must not outlast the reading: undici would hold the body through it.
    this.#signal?.removeEventListener('abort', this);
    if (this.#isOver) return;
    this.#isOver = true;
    try {
      this.#open()
        ?.cancel()
        ?.catch(() => {});
    } catch {
      // The body is locked, so whoever holds it will finish it.
    }
  }

  #open(): Source | undefined {
    const body = this.#response.body as ReadableStream<Uint8Array> | NodeStream | null;
    if (!body) return undefined;
    this.#source ??= 'getReader' in body ? body.getReader() : nodeSource(body);
    return this.#source;
  }
}

function nodeSource(stream: NodeStream): Source {
  const chunks = stream[Symbol.asyncIterator]();
  return { read: () => chunks.next(), cancel: () => void stream.destroy() };
}

export function brokenBody(): Error {
  return Object.assign(new Error('The body broke off'), { code: 'ERR_BODY_BROKEN' });
}

export class BodyParts {
  bytes: number;
  /** Whether its reader has begun, and is not waiting for the network. */
  isWorking = false;
  isWhole = false;
  /** Set once the body has failed for good. */
  failure: { error: unknown } | undefined;
  readonly #onBreak: (error: unknown) => void;
  #part: Part;
  /** The whole body's size, once it is being continued. It is infinite until a part has stated it. */
  #size: number | undefined;
  #isReleased = false;
  #wake: (() => void) | undefined;

  /** `first` follows on `keptBytes` that an earlier run has read. */
  constructor(first: Part, keptBytes: number, size: number | undefined, onBreak: (error: unknown) => void) {
    [this.#part, this.bytes, this.#size] = [first, keptBytes, size];
    this.#onBreak = onBreak;
  }

  /** `undefined` at the end. */
  async next(): Promise<Uint8Array | undefined> {
    this.isWorking = false;
    for (;;) {
      const part = this.#part;
      const chunk = await part.next();
      // A cancelled stream ends as if it were whole, and its reader must not take it for that.
      if (this.failure) throw this.failure.error;
      if (this.#isReleased) throw new TypeError('The body was cancelled when read returned; await it inside read');
      this.bytes += chunk?.length ?? 0;
      if (this.bytes > (this.#size ?? Infinity) || (!chunk && this.bytes < (this.#size ?? 0))) part.fail(brokenBody());
      if (!part.failure) {
        [this.isWorking, this.isWhole] = [true, !chunk];
        return chunk;
      }
      if (part !== this.#part) continue;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        this.#onBreak(part.failure?.error);
      });
    }
  }

  /** In place of `next`, if the whole body has arrived. */
  takeWhole(): Uint8Array[] | undefined {
    const chunks = this.#part.takeWhole();
    for (const chunk of chunks ?? []) this.bytes += chunk.length;
    return chunks;
  }

  continueWith(part: Part, size: number): void {
    this.#part.release();
    [this.#part, this.#size] = [part, size];
    // Where the end was only just learned, this response holds no part of the body.
    if (this.#isReleased || this.bytes === size) part.release();
    this.#wake?.();
  }

  /** Makes the latest break final. */
  abandon(): void {
    this.failure ??= this.#part.failure ?? { error: brokenBody() };
    this.release();
  }

  release(): void {
    this.#isReleased = true;
    this.#part.release();
    this.#wake?.();
  }
}
