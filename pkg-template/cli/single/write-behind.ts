// Writing a large body on another thread, while its next bytes come from the network.

import { createWriteStream, type WriteStream } from 'node:fs';
import { fileError } from '../failure.ts';

const MOST_QUEUED_BYTES = 4 << 20;

export class WriteBehind {
  readonly #stream: WriteStream;
  readonly #name: string;
  #lastWrite: Promise<unknown> | undefined;

  /** `fd` must stay open until `idle` has resolved. `onFailure` is for a fault that no later write would report. */
  constructor(fd: number, name: string, onFailure?: (error: Error) => void) {
    this.#stream = createWriteStream('', { fd, autoClose: false });
    this.#stream.on('error', (error) => onFailure?.(fileError('write', name, error)));
    this.#name = name;
  }

  /** Waits only while the queue is full. Rejects if an earlier write has failed. */
  async write(bytes: Uint8Array | string): Promise<void> {
    this.check();
    this.#lastWrite = new Promise((resolve) => this.#stream.write(bytes, resolve));
    if (this.#stream.writableLength >= MOST_QUEUED_BYTES) await this.#lastWrite;
  }

  /** Resolves once every write so far has ended, well or not. */
  async idle(): Promise<void> {
    await this.#lastWrite;
  }

  check(): void {
    if (this.#stream.errored) throw fileError('write', this.#name, this.#stream.errored);
  }
}
