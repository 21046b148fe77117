import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { denoKvStore } from 'forbear/deno';
import { temporaryFolder } from '../support/programs.js';
import { runDeno } from '../support/runtimes.js';
import { allPassed } from './suite.js';

test('denoKvStore', async (t) => {
  const folder = temporaryFolder(t);
  const flags = ['--unstable-kv', '--allow-read', `--allow-write=${folder}`];
  const { code, stdout, stderr } = await runDeno([...flags, 'stores/fixtures/deno-store.js', join(folder, 'kv')]);
  assert.equal(code, 0, stderr);
  const seen = JSON.parse(stdout);

  await t.test('passes the store suite', () => assert.deepEqual(seen.suite, allPassed));

  await t.test('a write that wins is one operation', () => assert.deepEqual(seen.calls, ['get', 'commit', 'commit']));

  await t.test("another process's write counts by its value", () => {
    assert.deepEqual([seen.afterAnother.written, seen.afterAnother.value], [false, 'third']);
    assert.deepEqual([seen.afterTheSameValue.written, seen.afterTheSameValue.value], [true, 'fourth']);
  });

  await t.test('entries of the first release are read, and anything else can be replaced', () => {
    assert.equal(seen.old.value, 'forbear 1');
    assert.equal(typeof seen.damaged.value, 'string');
    assert.equal(seen.replaced.written, true);
  });
});

test('a database that was not awaited is refused at once', () => {
  assert.throws(() => denoKvStore(Promise.resolve()), { name: 'TypeError', message: /await Deno.openKv/ });
});

test('a locked file is waited for, but not for ever, and other errors are not', async () => {
  function failing(message, times) {
    const get = async () => (times-- > 0 ? Promise.reject(new TypeError(message)) : { value: null });
    return denoKvStore({ get, atomic() {} }).exchange('host');
  }
  assert.equal((await failing('database is locked', 3)).value, null);
  await assert.rejects(failing('database is locked', Infinity), { code: 'SQLITE_BUSY' });
  await assert.rejects(failing('disk I/O error', 1), /disk/);
});
