// A setup that cannot work gets one clear error, before any request.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Queue } from 'bullmq';
import { createClient } from 'forbear';
import { sharedList } from 'forbear/bullmq';
import { Redis } from 'ioredis';
import { runScript } from '../support/programs.js';
import { redisServer, startRedis } from '../support/redis.js';
import { freePort } from '../support/server.js';
import { drain, startList } from './support.js';

const unused = { fetch: () => assert.fail('a request was sent') };

/** In a process of its own, which must print nothing else and end by itself. */
async function errorWith(url) {
  const { code, stdout, stderr } = await runScript(`
    import { createClient } from 'forbear';
    import { sharedList } from 'forbear/bullmq';
    const list = sharedList('parts', { connection: { url: ${JSON.stringify(url)} } });
    await createClient().collect(list).next().catch((error) => console.log(error.code, error.message));
    await list.close();`);
  assert.deepEqual([code, stderr], [0, '']);
  assert.doesNotMatch(stdout, /secret/);
  return stdout;
}

describe('the setup of a shared list', { skip: redisServer.skip, concurrency: 3 }, () => {
  test('a wrong address or password', async (t) => {
    const { port } = await startRedis(t, ['--requirepass', 'secret']);
    assert.match(
      await errorWith(`redis://:secret@127.0.0.1:${await freePort()}`),
      /^ERR_LIST_UNREACHABLE .*ECONNREFUSED/,
    );
    assert.match(await errorWith(`redis://:no-secret@127.0.0.1:${port}`), /^ERR_LIST_SETUP .*WRONGPASS/);
    assert.match(await errorWith(`redis://127.0.0.1:${port}`), /^ERR_LIST_SETUP .*NOAUTH/);
    assert.throws(() => sharedList('parts', { connection: { url: 'localhost:6379' } }), /must be such as redis:/);
    assert.throws(() => sharedList('parts', {}), /connection option/);
    assert.throws(() => sharedList('a:b', { connection: {} }), /no colon/);
  });

  test('an eviction policy', async (t) => {
    const { url } = await startRedis(t, ['--maxmemory-policy', 'allkeys-lru']);
    assert.match(await errorWith(url), /^ERR_LIST_SETUP .*from allkeys-lru to noeviction/);
  });

  test('an old Redis', async (t) => {
    const { open, plain } = await startList(t);
    plain.options.maxRetriesPerRequest = null;
    plain.info = async () => 'redis_version:4.0.14\r\n';
    await assert.rejects(open({ connection: plain }).status(), /needs Redis 5 or later, and this is 4\.0\.14/);
  });

  test('a client that gives up on commands, which BullMQ refuses', async (t) => {
    const { open, redis } = await startList(t);
    const connection = new Redis(redis.url).on('error', () => {});
    t.after(() => connection.disconnect());
    assert.throws(() => open({ connection }), /maxRetriesPerRequest: null/);
  });

  test('a list of a newer version, or a queue of other jobs', async (t) => {
    const { open, plain } = await startList(t);
    await new Queue('parts', { connection: plain }).on('error', () => {}).add('mail', {});
    await assert.rejects(open().status(), /has jobs that are not a shared list's/);
    await plain.hset('bull:parts:forbear:meta', 'version', 2);
    await assert.rejects(open().status(), /written by a newer forbear/);
  });

  test('an option that cannot work with it', async (t) => {
    const { list } = await startList(t);
    await list.add(['https://shop.example/']);
    for (const options of [{ journal: new Map() }, { refresh: true }]) {
      await assert.rejects(async () => drain(createClient(unused).collect(list, options)), /shared list/);
    }
    assert.equal((await list.status()).waiting, 1);
  });
});
