// The source keeps to docs/architecture.md: arrows point one way, and no files import each other in a circle.

import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { test } from 'node:test';
import { root } from '../support/programs.js';

const LAYERS = ['headers', 'robots', 'retry', 'host', 'fleet', 'call', 'run', 'js'];

const filesIn = (folder, extension) =>
  readdirSync(`${root}/${folder}`, { recursive: true })
    .filter((name) => name.endsWith(extension) && !name.endsWith('.d.ts'))
    .map((name) => `${folder}/${name}`);
const textOf = (file) => readFileSync(`${root}/${file}`, 'utf8');

/** The file that a Rust path leads into. An item that a folder re-exports counts as that folder's mod.rs. */
function rustTarget(from, path) {
  const [start, ...names] = path.split('::');
  let at = start === 'crate' ? 'src' : posix.dirname(from.replace(/\/mod\.rs$/, ''));
  for (const name of names) {
    if (existsSync(`${root}/${at}/${name}.rs`)) return `${at}/${name}.rs`;
    if (!existsSync(`${root}/${at}/${name}/mod.rs`)) break;
    at += `/${name}`;
  }
  return `${at}/mod.rs`;
}

function rustImports(file) {
  const code = textOf(file).replace(/^#\[cfg\(test\)\]\nmod .*|\/\/[^\n]*|macro_rules! .*?\n\}/gms, '');
  const used = [...code.matchAll(/\b(?:crate|super)(?:::\w+)+|\bsuper(?=::\{)/g)].map(([path]) =>
    rustTarget(file, path),
  );
  const passedOn = [...code.matchAll(/^(?:pub\S* )?use (\w+)::/gm)]
    .map(([, name]) => rustTarget(`${posix.dirname(file)}/any.rs`, `super::${name}`))
    .filter((used) => used !== file);
  return [...used, ...(file.endsWith('/mod.rs') ? passedOn : [])];
}

const typeScriptImports = (file) =>
  [...textOf(file).matchAll(/from '(\.[^']*)'/g)].map(([, path]) => posix.join(posix.dirname(file), path));

const imports = new Map([
  ...filesIn('src', '.rs').map((file) => [file, rustImports(file)]),
  ...filesIn('pkg-template', '.ts').map((file) => [file, typeScriptImports(file)]),
]);

test('each folder of the core uses only those below it', () => {
  const layerOf = (file) => LAYERS.indexOf(file.split('/')[1]);
  for (const file of filesIn('src', '.rs').filter((name) => name !== 'src/lib.rs')) {
    assert.ok(layerOf(file) >= 0, `${file} is in no layer`);
    for (const used of imports.get(file)) assert.ok(layerOf(used) <= layerOf(file), `${file} uses ${used}`);
  }
});

test('no files import each other in a circle', () => {
  const cleared = new Set();
  function visit(file, trail) {
    assert.ok(!trail.includes(file), [...trail.slice(trail.indexOf(file)), file].join(' → '));
    if (cleared.has(file)) return;
    for (const used of imports.get(file) ?? []) visit(used, [...trail, file]);
    cleared.add(file);
  }
  for (const file of imports.keys()) visit(file, []);
  assert.ok(imports.get('src/call/retry_loop.rs').includes('src/call/route.rs'));
});
