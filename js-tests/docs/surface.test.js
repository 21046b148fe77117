import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { testsFolder } from '../support/programs.js';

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
    return [
      ...passedOn,
      ...[...text.matchAll(/^export (?:declare )?(?:function|class|const) (\w+)/gm)].map(([, name]) => name),
    ];
  }
  // Read as text, because not every entry can be imported in Node.
  for (const { types, ...builds } of Object.values(exports).filter((entry) => entry.types)) {
    for (const build of Object.values(builds)) {
      const list = readFileSync(join(installed, build), 'utf8').match(/^export \{([^}]*)\}/m)[1];
      assert.deepEqual(list.match(/\w+(?=,|\s*$)/g).sort(), [...new Set(declared(types))].sort(), build);
    }
  }
});

test('the wasm fits its budget of 60 KB gzipped', () => {
  const { length } = gzipSync(readFileSync(join(installed, 'pkg/forbear.wasm')), { level: 9 });
  assert.ok(length <= 60_000, `${length} bytes`);
});
