/** The base64 of the deflated wasm, or a compiled module, depending on the build. */
declare module '#wasm' {
  const wasm: unknown;
  export default wasm;
}

/** The version in package.json, filled in by the build. */
declare const PACKAGE_VERSION: string;

/** It ships no types. node/file-cache.ts declares the few that it needs. */
declare module 'cacache';

/** An optional peer. bullmq/library.ts declares what is used of it. */
declare module 'bullmq';
