import assert from 'node:assert/strict';
import { test } from 'node:test';
import { root, runProgram } from '../support/programs.js';

test('the catalog example collects what can be had, and repairs the rest', async () => {
  const { code, stdout, stderr } = await runProgram(process.execPath, ['examples/catalog/main.js'], { cwd: root });
  assert.equal(code, 0, stderr);
  assert.equal(stdout.match(/^ {2}retry /gm).length, 5);
  assert.match(stdout, /\/parts\/7 +1 {2}not-retryable \(404\)\n/);
  assert.match(stdout, /\/parts\/10 +2 {2}P-1010\n/);
  assert.match(stdout, /\/supplier\/stock +1 {2}deferred \(503\), try again in 60 min\n/);
  assert.match(stdout, /11 records from 19 requests. The repair run skipped 11 /);
});
