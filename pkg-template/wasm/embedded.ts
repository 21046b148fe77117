// The wasm as text inside the JavaScript, which every bundler and runtime but workerd can load unaided.

import base64 from '../../target/bindings/forbear.wasm';

/** Whether timers and signals belong to one request, and a request can end in the middle of a call. */
export const isolatesRequests: boolean = false;

export function wasmModule(): WebAssembly.Module {
  return new WebAssembly.Module(decode(base64 as string));
}

function decode(text: string): Uint8Array<ArrayBuffer> {
  // Much faster than the loop below. Naming it through globalThis keeps bundlers from adding a polyfill.
  if (globalThis.Buffer) return globalThis.Buffer.from(text, 'base64');
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}
