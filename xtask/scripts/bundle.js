// Bundles pkg-template/ into one module for each entry of package.json: Node pays for every file that it imports.

import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { root } from './shell.js';

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/**
 * wasm-bindgen lists the platform module once for each import, and users' bundlers would warn of the repeated key.
 * @type {import('esbuild').Plugin}
 */
const withoutRepeatedKeys = {
  name: 'without-repeated-keys',
  setup: (bundler) =>
    bundler.onLoad({ filter: /bindings[\\/]forbear\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(/( *"#platform": \w+,\n)+/, '$1'),
    })),
};

/** @type {import('esbuild').BuildOptions} */
const common = {
  absWorkingDir: root,
  bundle: true,
  format: 'esm',
  platform: 'neutral',
  target: 'es2022',
  logLevel: 'warning',
  plugins: [withoutRepeatedKeys],
  external: ['forbear', 'node:*', 'cloudflare:*', ...Object.keys(manifest.dependencies ?? {})],
  define: { PACKAGE_VERSION: JSON.stringify(manifest.version) },
};

// pkg/NAME.js is built from pkg-template/NAME.ts.
const outputs = [
  ...Object.values(manifest.exports).map((entry) => entry.default),
  ...Object.values(manifest.bin ?? {}),
];
const entryPoints = outputs.filter(Boolean).map((output) => `pkg-template/${basename(output, '.js')}.ts`);

await build({ ...common, entryPoints, outdir: 'pkg', loader: { '.wasm': 'base64' } });
await build({
  ...common,
  entryPoints: ['pkg-template/index.ts'],
  outfile: 'pkg/workerd.js',
  alias: { '#module': './pkg-template/wasm/imported.ts' },
  external: [...common.external, './forbear.wasm'],
});
