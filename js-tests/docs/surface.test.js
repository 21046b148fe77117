import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { root, testsFolder } from '../support/programs.js';

const installed = join(testsFolder, 'node_modules/forbear');
const { exports } = JSON.parse(readFileSync(join(installed, 'package.json')));

const withoutComments = (path) =>
  readFileSync(join(installed, path), 'utf8')
    .replace(/\/\*.*?\*\/|\/\/[^\n]*/gs, '')
    .replace(/\s*\n/g, '\n')
    .trim();

const declarations = readdirSync(join(installed, 'pkg/types'))
  .sort()
  .map((name) => `# ${name}\n${withoutComments(`pkg/types/${name}`)}\n`)
  .join('\n');

test('the public types are those of the snapshot', () => {
  const snapshot = join(testsFolder, 'docs/public-types.txt');
  const surface = `# entries\n${Object.keys(exports).sort().join('\n')}\n\n${declarations}`;
  if (process.env.UPDATE_SNAPSHOT) writeFileSync(snapshot, surface);
  assert.equal(surface, readFileSync(snapshot, 'utf8'));
});

test('the public types have no any', () => {
  assert.doesNotMatch(declarations, /\bany\b/);
});

test('each entry exports exactly what its types declare', () => {
  function declared(path) {
    const text = withoutComments(path);
    const passedOn = [...text.matchAll(/^export \* from '\.\/(\w+)\.js'/gm)].flatMap(([, name]) =>
      declared(`pkg/types/${name}.d.ts`),
    );
    const named = text.matchAll(/^export (?:(?:declare )?(?:function|class|const)|\{) (\w+)/gm);
    return [...passedOn, ...[...named].map(([, name]) => name)];
  }
  // Read as text, because not every entry can be imported in Node.
  function exported(build) {
    const text = readFileSync(join(installed, build), 'utf8');
    if (build.endsWith('.cjs')) return text.match(/^__export\(\w+, \{([^}]*)\}/m)[1].match(/\w+(?=:)/g);
    return text.match(/^export \{([^}]*)\}/m)[1].match(/\w+(?=,|\s*$)/g);
  }
  for (const { types, node, ...builds } of Object.values(exports).filter((entry) => entry.types)) {
    for (const build of Object.values({ ...node, ...builds })) {
      assert.deepEqual(exported(build).sort(), [...new Set(declared(types.default))].sort(), build);
    }
  }
});

const gzipped = (bytes) => gzipSync(bytes, { level: 9 }).length;

test('the full wasm stays under 200 KB gzipped', () => {
  const length = gzipped(readFileSync(join(installed, 'pkg/forbear.wasm')));
  assert.ok(length <= 200_000, `${length} bytes`);
});

// When Node 20 optimises a call to such an export, V8 ends the process. One that returns a Result is safe.
test('no export of the wasm returns a lone JavaScript value', () => {
  for (const wasm of ['full', 'fast', 'retry']) {
    assert.doesNotMatch(readFileSync(join(root, `target/bindings/${wasm}_bg.wasm.d.ts`), 'utf8'), /=> any;/);
  }
});

test('a bundle of forbear/retry fits its budget of 50 KB gzipped', async () => {
  const stdin = { contents: "export * from 'forbear/retry';", resolveDir: testsFolder };
  for (const platform of ['browser', 'node']) {
    const { outputFiles } = await build({ stdin, platform, bundle: true, minify: true, format: 'esm', write: false });
    const length = gzipped(outputFiles[0].contents);
    assert.ok(length <= 50_000, `${length} bytes for ${platform}`);
  }
});
