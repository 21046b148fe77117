// Where one URL's body goes. Nothing appears there before the body is whole, so a retry never doubles a part of it.

import { createReadStream } from 'node:fs';
import { tmpdir } from 'node:os';
import { temporaryName } from '../../node/save-to.ts';
import { isStream, openSink, type Sink } from '../sink.ts';
import { StagedFile } from '../staged-file.ts';
import { FileDestination, type FileOptions } from './file-destination.ts';
import type { PartialFile, Source } from './partial-file.ts';

export interface Destination {
  readonly isFile: boolean;
  readonly isTerminal: boolean;
  /** Whether a file of that name was there at the start. */
  readonly exists?: boolean;
  /** What -C continues. */
  readonly continued?: PartialFile | undefined;
  /** Forgets what has been written and not delivered, but for `keptBytes`. With a `source`, a later run can go on. */
  begin(source: Source | undefined, keptBytes: number): void | Promise<void>;
  write(bytes: Uint8Array | string): void | Promise<void>;
  deliver(): void | Promise<void>;
  close(): void | Promise<void>;
}

const MOST_BYTES_IN_MEMORY = 8 << 20;

/** Fails before any request if the place cannot be written. */
export function openDestination(name: string, options: FileOptions & { mayRetry?: boolean }): Destination {
  if (!isStream(name)) return new FileDestination(name, options);
  const sink = openSink(name);
  const direct = { isFile: false, isTerminal: sink.isTerminal, write: sink, begin() {}, deliver() {}, close() {} };
  return options.mayRetry ? { ...direct, ...heldBack(sink) } : direct;
}

function heldBack(sink: Sink): Omit<Destination, 'isFile' | 'isTerminal'> {
  let chunks: (Uint8Array | string)[] = [];
  let size = 0;
  let overflow: StagedFile | undefined;
  const forget = (): void => {
    overflow?.discard();
    [chunks, size, overflow] = [[], 0, undefined];
  };
  // A delivery to a pipe that nobody reads ends with the process.
  process.once('exit', forget);
  return {
    begin: forget,
    write(bytes) {
      size += bytes.length;
      if (size <= MOST_BYTES_IN_MEMORY) return void chunks.push(bytes);
      overflow ??= new StagedFile(temporaryName(tmpdir()), `a temporary file in ${tmpdir()}`, { mode: 0o600 });
      overflow.write(bytes);
    },
    async deliver() {
      for (const chunk of chunks) await sink(chunk);
      if (overflow) for await (const chunk of createReadStream(overflow.path)) await sink(chunk);
    },
    close() {
      process.off('exit', forget);
      forget();
    },
  };
}
