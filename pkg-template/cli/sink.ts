// Places that take bytes as they come: standard output, a pipe, a device or a plain file.

import { fstatSync, openSync, statSync, writeFileSync } from 'node:fs';
import { fileError, onFile } from './failure.ts';
import { forTerminal } from './terminal.ts';

export type Sink = (bytes: Uint8Array | string) => void | Promise<void>;

const STANDARD_NAMES: Record<string, 'stdout' | 'stderr'> = {
  '-': 'stdout',
  '/dev/stdout': 'stdout',
  '/dev/fd/1': 'stdout',
  '/dev/stderr': 'stderr',
  '/dev/fd/2': 'stderr',
};

/** Whether `name` is something other than a file that can be read back or replaced. */
export function isStream(name: string): boolean {
  if (Object.hasOwn(STANDARD_NAMES, name)) return true;
  return onFile('write', name, () => statSync(name, { throwIfNoEntry: false })?.isFile() === false);
}

export function openSink(name: string): Sink {
  const standard = Object.hasOwn(STANDARD_NAMES, name) && STANDARD_NAMES[name];
  if (!standard) {
    return descriptorSink(
      name,
      onFile('write', name, () => openSync(name, 'w')),
    );
  }
  const stream = process[standard];
  // Node's own stream for a file drops the rest of a short write without a word.
  if (fstatSync(stream.fd).isFile()) return descriptorSink(standard, stream.fd);
  const decoder = stream.isTTY && new TextDecoder();
  return (bytes) =>
    new Promise((resolve, reject) => {
      const shown = decoder ? forTerminal(decoder.decode(Buffer.from(bytes), { stream: true })) : bytes;
      stream.write(shown, (error) => (error ? reject(fileError('write', standard, error)) : resolve()));
    });
}

function descriptorSink(name: string, fd: number): Sink {
  return (bytes) => onFile('write', name, () => writeFileSync(fd, bytes));
}
