// One request in flight: turns a connection's callbacks into a promise of the reply, and an iterator over its body.

import type { PlainChunks } from '../../platform/plain-fetch.ts';
import { brokenBody } from '../errors.ts';
import { headerValues, isBodiless, type Message, type Reply, type ReplyHead } from '../message.ts';

/** The connection pauses once this much of a body is unread. */
const MOST_BUFFERED_BYTES = 256 << 10;

interface Source {
  resume(): void;
  /** Ends the request on the connection. */
  stop(): void;
}

export class Exchange implements PlainChunks {
  readonly reply: Promise<Reply>;
  hasBegun = false;
  readonly #message: Message;
  readonly #source: Source;
  #resolve!: (reply: Reply) => void;
  #reject!: (error: unknown) => void;
  // A Node stream would drop the bytes that came before an error, which a download can continue from.
  #chunks: Uint8Array[] = [];
  #bufferedBytes = 0;
  #missingBytes = Number.NaN;
  #hasEnded = false;
  #failure: { error: unknown } | undefined;
  #wake: (() => void) | undefined;

  constructor(message: Message, source: Source) {
    this.#message = message;
    this.#source = source;
    this.reply = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    message.signal?.addEventListener('abort', this.#onAbort);
  }

  begin(head: ReplyHead): void {
    this.hasBegun = true;
    const message = this.#message;
    this.#missingBytes = isBodiless(message.method, head.status) ? 0 : Number(headerValues(head, 'content-length')[0]);
    const { version, status, statusText, headers } = head;
    const cancel = (): void => this.abort(brokenBody());
    this.#resolve({ version, status, statusText, headers, message, body: this, cancel });
  }

  /** False asks the connection to pause. */
  push(chunk: Uint8Array): boolean {
    if (this.#hasEnded) return true;
    this.#chunks.push(chunk);
    this.#bufferedBytes += chunk.length;
    this.#missingBytes -= chunk.length;
    this.#wake?.();
    // undici takes a close for an error if it is paused on the last byte.
    return this.#bufferedBytes < MOST_BUFFERED_BYTES || this.#missingBytes === 0;
  }

  end(): void {
    this.#finish(this.#missingBytes > 0 ? { error: brokenBody() } : undefined);
  }

  fail(error: unknown): void {
    // What becomes of the connection after the last byte is no fault of the response.
    this.#finish(this.#missingBytes === 0 ? undefined : { error });
  }

  abort(reason: unknown): void {
    if (this.#hasEnded) return;
    this.#chunks = [];
    this.#finish({ error: reason });
    this.#source.stop();
  }

  readonly #onAbort = (): void => this.abort(this.#message.signal?.reason);

  #finish(failure: { error: unknown } | undefined): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#failure = failure;
    this.#message.signal?.removeEventListener('abort', this.#onAbort);
    if (!this.hasBegun) this.#reject(failure?.error);
    this.#wake?.();
  }

  takeWhole(): Uint8Array[] | undefined {
    return this.#hasEnded && !this.#failure ? this.#chunks.splice(0) : undefined;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array, void> {
    while (this.#chunks.length > 0 || !this.#hasEnded) {
      const chunks = this.#chunks;
      if (chunks.length > 0) {
        [this.#chunks, this.#bufferedBytes] = [[], 0];
        // `yield*` would take two more turns of the microtask queue for each.
        for (const chunk of chunks) yield chunk;
      } else {
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
          this.#source.resume();
        });
      }
    }
    if (this.#failure) throw this.#failure.error;
  }
}
