import assert from 'node:assert/strict';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { publint } from 'publint';
import { root, runProgram, tarball, testsFolder } from '../support/programs.js';
import { modules, projectFrom } from '../support/runtimes.js';

const tool = (name) => join(modules, '.bin', name);

const bundled = { module: 'preserve', moduleResolution: 'bundler' };
const consumers = {
  'DOM types': { files: [], options: { ...bundled, lib: ['es2022', 'dom'], types: [] } },
  "an extension's types": {
    files: ['extension.ts'],
    options: { ...bundled, lib: ['es2022', 'dom'], types: ['chrome'] },
  },
  "Node's types alone": { files: ['node.ts'], options: { module: 'nodenext', lib: ['es2022'], types: ['node'] } },
  "Workers' types": {
    files: ['worker.ts', 'proxy.js'],
    options: { ...bundled, lib: ['es2022'], types: ['@cloudflare/workers-types'], checkJs: true },
  },
};

for (const [name, { files, options }] of Object.entries(consumers)) {
  test(`a strict consumer compiles with ${name}`, async (t) => {
    const types = ['@types/node', '@types/chrome', '@cloudflare/workers-types'];
    const cwd = projectFrom(t, join(testsFolder, 'packaging', 'fixtures', 'types'), types);
    cpSync(join(root, 'examples', 'worker', 'proxy.js'), join(cwd, 'proxy.js'));
    const strict = { strict: true, exactOptionalPropertyTypes: true, skipLibCheck: false };
    const compilerOptions = { ...strict, noEmit: true, target: 'es2022', ...options };
    writeFileSync(join(cwd, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['everywhere.ts', ...files] }));
    writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
    assert.deepEqual(await runProgram(tool('tsc'), [], { cwd }), { code: 0, stdout: '', stderr: '' });
  });
}

test('publint has no warning', async () => {
  const { messages } = await publint({ pkgDir: join(modules, 'forbear'), pack: false, level: 'warning' });
  assert.deepEqual(messages, []);
});

test('arethetypeswrong has no complaint', async () => {
  // The package is an ES module, which `require` loads in every Node that it supports.
  const flags = ['--profile', 'esm-only', '--no-definitely-typed', '--no-color'];
  const { code, stdout, stderr } = await runProgram(tool('attw'), [tarball, ...flags]);
  assert.equal(code, 0, stdout + stderr);
});
