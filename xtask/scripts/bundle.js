// Bundles pkg-template/ into one module for each file that package.json names: Node pays for every file that it imports.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateRawSync } from 'node:zlib';
import { build } from 'esbuild';
import { writeLicenses } from './licenses.js';
import { root } from './shell.js';

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** wasm-bindgen lists a platform module once for each import, and users' bundlers would warn of the repeated key. */
const REPEATED_KEYS = /^ *("#[^"]+"): \w+,\n(?=[^}]*\1:)/gm;
/** The only closures are those of `JsFuture`, which Rust drops itself. Watching them too costs a seventh of a call. */
const CLOSURE_FINALIZERS = /^ *CLOSURE_DTORS\.(un)?register\(.*\n/gm;

/** @type {import('esbuild').Plugin} */
const trimmedBindings = {
  name: 'trimmed-bindings',
  setup: (bundler) =>
    bundler.onLoad({ filter: /bindings[\\/]\w+\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(REPEATED_KEYS, '').replace(CLOSURE_FINALIZERS, ''),
    })),
};

/** @type {import('esbuild').Plugin} */
const deflatedWasm = {
  name: 'deflated-wasm',
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.wasm$/ }, ({ path }) => ({
      contents: deflateRawSync(readFileSync(path), { level: 9 }),
      loader: 'base64',
    })),
};

/** The file of pkg-template/wasm/ that each export condition gets its wasm through. */
const LOADERS = { workerd: 'imported', node: 'embedded-node', require: 'embedded', default: 'embedded' };

/**
 * @param {string} name pkg-template/NAME.ts is the source
 * @param {string} outfile
 * @param {keyof typeof LOADERS} condition
 * @returns {Promise<import('esbuild').BuildResult<{ metafile: true }>>}
 */
function bundle(name, outfile, condition) {
  const full = condition === 'node' ? 'fast' : 'full';
  const [wasm, wasmFile] = name === 'retry' ? ['retry', './retry.wasm'] : [full, './forbear.wasm'];
  const alias = {
    '#bindings': `./target/bindings/${wasm}.js`,
    '#module': `./pkg-template/wasm/${LOADERS[condition]}.ts`,
    '#wasm': condition === 'workerd' ? wasmFile : `./target/bindings/${wasm}.wasm`,
    // The command uses rules of the core that no entry exports, so it has a copy of its own.
    ...(name === 'cli' && { forbear: './pkg-template/index.ts' }),
  };
  return build({
    absWorkingDir: root,
    entryPoints: [`pkg-template/${name}.ts`],
    outfile,
    bundle: true,
    metafile: true,
    format: condition === 'require' ? 'cjs' : 'esm',
    inject: condition === 'require' ? ['pkg-template/wasm/text-codecs.ts'] : [],
    platform: 'neutral',
    target: 'es2022',
    logLevel: 'warning',
    plugins: [trimmedBindings, deflatedWasm],
    alias,
    external: [
      'forbear',
      'node:*',
      'cloudflare:*',
      wasmFile,
      ...Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }),
    ],
    define: { PACKAGE_VERSION: JSON.stringify(manifest.version) },
  });
}

const builds = [bundle('cli', manifest.bin.forbear, 'node')];
for (const [entry, files] of Object.entries(manifest.exports)) {
  const name = entry === '.' ? 'index' : entry.slice('./'.length);
  const outfiles = { ...files, node: files.node?.import };
  for (const condition of Object.keys(LOADERS)) {
    if (outfiles[condition]) builds.push(bundle(name, outfiles[condition], condition));
  }
}
writeLicenses((await Promise.all(builds)).flatMap(({ metafile }) => Object.keys(metafile.inputs)));
