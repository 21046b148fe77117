// The wasm as text inside the JavaScript, which every bundler and runtime but workerd can load unaided. It is deflated
// first, because a server's gzip does badly on the base64 of a plain wasm.

/*! Includes fflate, MIT License, Copyright (c) Arjun Barrett */
import { inflateSync } from 'fflate';
import base64 from '#wasm';

/** Whether timers and signals belong to one request, and a request can end in the middle of a call. */
export const isolatesRequests: boolean = false;
/** Runs a job once the event loop has read every socket that is ready. */
export const afterPoll: ((job: () => void) => unknown) | undefined = undefined;

export function wasmModule(): WebAssembly.Module {
  const binary = atob(base64 as string);
  const deflated = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
  return new WebAssembly.Module(inflateSync(deflated) as Uint8Array<ArrayBuffer>);
}
