import { setTimeout as sleep } from 'node:timers/promises';
import type { Send } from '../../node/message.ts';
import type { PlainResponse } from '../../platform/plain-fetch.ts';
import { filteringUpload } from './uploads.ts';

/** Bytes pass in pieces that each take this long, so that the flow is even. */
const PIECE_MS = 100;

type Chunks = AsyncIterable<Uint8Array>;

/**
 * --limit-rate: one speed for all the transfers that share it. Bytes are charged as they are on the wire. A download
 * waits for them where it is read, so that the client does not take the wait for a slow server.
 */
export class Throttle {
  readonly #bytesPerMs: number;
  #freeAt = 0;

  constructor(bytesPerSecond: number) {
    this.#bytesPerMs = bytesPerSecond / 1000;
  }

  over(send: Send): Send {
    return async (message) => {
      const reply = await send(
        filteringUpload(message, (chunks) => this.#paced(this.#charged(chunks), message.signal)),
      );
      return { ...reply, body: this.#charged(reply.body) };
    };
  }

  pace(response: PlainResponse, signal: AbortSignal): PlainResponse {
    return { ...response, body: response.body && this.#paced(response.body, signal) };
  }

  async *#charged(chunks: Chunks | Uint8Array[]): Chunks {
    const pieceBytes = Math.ceil(this.#bytesPerMs * PIECE_MS);
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length; at += pieceBytes) {
        const piece = chunk.subarray(at, at + pieceBytes);
        // One piece's worth of credit makes up for timers that fire late.
        this.#freeAt = Math.max(this.#freeAt, performance.now() - PIECE_MS) + piece.length / this.#bytesPerMs;
        yield piece;
      }
    }
  }

  async *#paced(chunks: Chunks, signal: AbortSignal | undefined): Chunks {
    for await (const chunk of chunks) {
      // The chunk is passed on first: once its attempt is over, a reader must have nothing left to write.
      yield chunk;
      const ms = this.#freeAt - performance.now();
      if (ms > 0) await sleep(ms, undefined, { signal }).catch(() => {});
      signal?.throwIfAborted();
    }
  }
}
