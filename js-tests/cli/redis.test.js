import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { root, testsFolder } from '../support/programs.js';
import { redisServer, startRedis } from '../support/redis.js';
import { freePort, play, serve } from '../support/server.js';
import { installed, manifest, start, workspace } from './command.js';

/** A project that has forbear and only these packages beside it. */
function projectWith(t, packages, list) {
  const space = workspace(t, { list });
  const own = space.path('node_modules/forbear');
  for (const name of ['package.json', 'pkg']) fs.cpSync(join(installed, name), join(own, name), { recursive: true });
  const link = (from, name) => fs.symlinkSync(join(from, 'node_modules', name), space.path(`node_modules/${name}`));
  for (const name of Object.keys(manifest.dependencies)) link(root, name);
  for (const name of packages) link(testsFolder, name);
  const program = [process.execPath, join(own, manifest.bin.forbear), 'collect', 'list'];
  return (...args) => start([...program, ...args], { cwd: space.cwd }).done;
}

describe('--redis', { skip: redisServer.skip, concurrency: 3 }, () => {
  for (const client of ['redis', 'ioredis']) {
    test(`through ${client}, a pause that one run met holds the next`, async (t) => {
      const { port } = await startRedis(t, ['--requirepass', 'secret']);
      const { url, requests } = await serve(t, play([429, { 'retry-after': '600' }], 200));
      const run = projectWith(t, [client], `${url}/a\n`);
      for (const _process of ['meets the pause', 'sends nothing']) {
        const { code, stderr } = await run('--redis', `redis://:secret@127.0.0.1:${port}`);
        assert.deepEqual([code, requests.length], [75, 1], stderr);
      }
      for (const [address, code, cause] of [
        [`:wrong-secret@127.0.0.1:${port}`, 2, /WRONGPASS/],
        [`127.0.0.1:${port}`, 2, /NOAUTH/],
        [`:secret@127.0.0.1:${await freePort()}`, 75, /cannot reach Redis .*ECONNREFUSED/],
      ]) {
        const failed = await run('--redis', `redis://${address}`);
        assert.match(failed.stderr, cause);
        assert.doesNotMatch(failed.stderr, /secret/);
        assert.deepEqual([failed.code, requests.length], [code, 1]);
      }
    });

    test(`through ${client}, a server without RESP3 is used`, async (t) => {
      const { port } = await startRedis(t, ['--requirepass', 'secret', '--rename-command', 'HELLO', '']);
      const { url } = await serve(t, play(200));
      const { code, stderr } = await projectWith(
        t,
        [client],
        `${url}/a\n`,
      )('--redis', `redis://:secret@127.0.0.1:${port}`);
      assert.equal(code, 0, stderr);
      assert.doesNotMatch(stderr, /Redis/);
    });

    test(`through ${client}, a run outlives its Redis`, async (t) => {
      const redis = await startRedis(t);
      const { url } = await serve(t, (_, response) => redis.kill().then(() => response.end()));
      const run = projectWith(t, [client], `${url}/a\n${url}/b\n${url}/c\n`);
      const { code, stderr } = await run('--redis', redis.url, '--rate', '2/s');
      assert.equal(code, 0);
      assert.match(stderr, /Redis is not answering/);
    });
  }

  test('--queue says that it needs bullmq, and works through either client', async (t) => {
    const [redis, { url, requests }] = [await startRedis(t), await serve(t, play(200))];
    const runWith = (packages, name) => projectWith(t, packages, `${url}/a\n`)('--redis', redis.url, '--queue', name);
    const { code, stderr } = await runWith(['ioredis'], 'none');
    assert.deepEqual([code, requests.length], [2, 0]);
    assert.match(stderr, /npm install bullmq/);
    for (const client of ['redis', 'ioredis']) assert.equal((await runWith([client, 'bullmq'], client)).code, 0);
    assert.equal(requests.length, 2);
  });

  test('with no client it says what to install, and only when the flag is given', async (t) => {
    const { url } = await serve(t, play(200));
    const run = projectWith(t, [], `${url}/a\n`);
    assert.equal((await run()).code, 0);
    assert.match((await run('--redis', `redis://127.0.0.1:${await freePort()}`)).stderr, /npm install redis/);
    assert.doesNotMatch((await run('--redis', 'redis://:se/cret@127.0.0.1')).stderr, /cret/);
  });
});
