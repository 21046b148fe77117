// workerd compiles no wasm at run time, so it gets the file that lies beside its entry as a module.

import compiled from '#wasm';

export const isolatesRequests: boolean = true;
export const afterPoll: ((job: () => void) => unknown) | undefined = undefined;

export function wasmModule(): WebAssembly.Module {
  return compiled as WebAssembly.Module;
}
