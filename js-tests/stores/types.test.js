import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { runProgram } from '../support/programs.js';
import { deno, modules, offline } from '../support/runtimes.js';

const tsc = join(modules, '.bin', 'tsc');
const strict = ['--ignoreConfig', '--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--lib', 'esnext'];

const checks = {
  redis: [tsc, [...strict, '--types', 'node']],
  cloudflare: [tsc, [...strict, '--types', '@cloudflare/workers-types']],
  deno: [deno, ['check', '--no-lock', '--no-remote', '--node-modules-dir=manual', '--unstable-kv']],
};

for (const [name, [program, flags]] of Object.entries(checks)) {
  test(`the types of forbear/${name} accept the vendor's own`, async () => {
    const file = `stores/fixtures/${name}-types.ts`;
    const { code, stdout, stderr } = await runProgram(program, [...flags, file], { env: offline });
    assert.equal(code, 0, stdout + stderr);
  });
}
