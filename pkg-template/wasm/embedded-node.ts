// As embedded.ts, with Node's own decoders, which take a tenth of the time.

import { Buffer } from 'node:buffer';
import { inflateRawSync } from 'node:zlib';
import base64 from '#wasm';

export const isolatesRequests: boolean = false;
// A fake that a test installed before this import would never fire once it is removed. node:test's has another name,
// and sinon's has a clock.
const isReal = globalThis.setImmediate?.name === 'setImmediate' && !('clock' in setImmediate);
export const afterPoll: ((job: () => void) => unknown) | undefined = isReal ? setImmediate : undefined;

export function wasmModule(): WebAssembly.Module {
  // A chunk that holds it all saves joining many.
  return new WebAssembly.Module(inflateRawSync(Buffer.from(base64 as string, 'base64'), { chunkSize: 1 << 19 }));
}
