// What forbear and its peers add to a bundle.

import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { number, table } from './support/report.js';

export const packages = ['ky', 'cockatiel', 'bottleneck', 'p-retry', 'got', 'undici', 'esbuild'];

const KY = "export { default as ky } from 'ky';";
const COCKATIEL = "export { retry, timeout, circuitBreaker, wrap, handleAll, ExponentialBackoff } from 'cockatiel';";
const BOTTLENECK = "export { default as Bottleneck } from 'bottleneck';";

/** @type {[name: string, source: string, platform?: 'node'][]} */
const BUNDLES = [
  ['forbear/retry', "export * from 'forbear/retry';"],
  ['forbear, the whole main entry', "export * from 'forbear';"],
  ['the same under Node', "export * from 'forbear';", 'node'],
  ['p-retry', "export { default } from 'p-retry';"],
  ['ky', KY],
  ['ky, cockatiel and bottleneck together', KY + COCKATIEL + BOTTLENECK],
  ['got (Node only)', "export { default } from 'got';", 'node'],
  ['undici with `RetryAgent` (Node only)', "export { Agent, RetryAgent, request } from 'undici';", 'node'],
];

/** @type {(bytes: Uint8Array) => number} */
const gzipped = (bytes) => gzipSync(bytes, { level: 9 }).length;

/** @type {(bytes: Uint8Array) => string[]} */
const sizes = (bytes) => [bytes.length, gzipped(bytes)].map((size) => `${number(size / 1000, 1)} KB`);

/** @returns {Promise<string>} */
export async function measure() {
  const wasm = readFileSync(new URL('node_modules/forbear/pkg/forbear.wasm', import.meta.url));
  const rows = [['forbear.wasm', ...sizes(wasm)]];
  for (const [name, contents, platform = 'browser'] of BUNDLES) {
    const stdin = { contents, resolveDir: import.meta.dirname };
    const { outputFiles } = await build({ stdin, platform, bundle: true, minify: true, format: 'esm', write: false });
    rows.push([name, ...sizes(outputFiles[0].contents)]);
  }
  return table(['File or bundle', 'Minified', 'Gzipped'], rows);
}
