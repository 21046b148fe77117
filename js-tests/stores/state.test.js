// What a client keeps in a real Redis, and what it does with what it finds there.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from 'forbear';
import { redisStore } from 'forbear/redis';
import { scripted } from 'forbear/testing';
import { redisServer, startRedis } from '../support/redis.js';
import { connect } from './redis-clients.js';

const HOST = 'https://shop.test';
const KEY = `forbear:${HOST}`;
const PAUSE = { status: 429, headers: { 'retry-after': '3600' } };

test('stored state', { skip: redisServer.skip }, async (t) => {
  const server = await startRedis(t);
  const redis = await connect.ioredis(t, server.url);
  t.beforeEach(() => redis.flushall());

  /** One call by a new client, as from a new process. */
  async function call(steps, options, url = HOST, init = undefined) {
    const [fetch, faults] = [scripted(steps), []];
    const onEvent = (event) => event.type === 'store-error' && faults.push(event.fault);
    const { outcome } = await createClient({ fetch, store: redisStore(redis), onEvent, ...options }).request(url, init);
    return { reason: outcome.reason, sent: fetch.calls.length, faults };
  }

  await t.test('holds a pause by the time that the call which met it settles', async () => {
    assert.deepEqual(await call([PAUSE]), { reason: 'deferred', sent: 1, faults: [] });
    assert.deepEqual(await call([200]), { reason: 'deferred', sent: 0, faults: [] });
    assert.deepEqual(await call([200], {}, 'https://other.test'), { reason: 'ok', sent: 1, faults: [] });
  });

  await t.test('holds a spent quota before the body that came with it is read', async () => {
    const spent = { headers: { 'ratelimit-remaining': '0', 'ratelimit-reset': '3600' } };
    let meanwhile;
    await call([spent], {}, HOST, { read: async () => (meanwhile = await call([200])) });
    assert.deepEqual(meanwhile, { reason: 'deferred', sent: 0, faults: [] });
  });

  const damage = {
    'an empty text': () => redis.set(KEY, ''),
    'another format': () => redis.set(KEY, '{"pausedUntil":1e99}'),
    'bytes that are not text': () => redis.set(KEY, Buffer.from([0xff, 0xfe, 0])),
    'a megabyte of digits': () => redis.set(KEY, `forbear 1 ${'9'.repeat(2 ** 20)}`),
    'a key of another type': () => redis.rpush(KEY, 'item'),
    async 'half of a real state'() {
      await call([PAUSE]);
      await redis.set(KEY, await redis.getrange(KEY, 0, 30));
    },
  };
  for (const [name, apply] of Object.entries(damage)) {
    await t.test(`is reported and replaced when it is ${name}`, async () => {
      await apply();
      assert.deepEqual(await call([200]), { reason: 'ok', sent: 1, faults: ['corrupt'] });
      assert.ok((await redis.pttl(KEY)) > 0);
      assert.deepEqual(await call([200]), { reason: 'ok', sent: 1, faults: [] });
    });
  }

  await t.test('is reported and left alone when it is of a newer version', async () => {
    const newer = 'forbear 999 whatever comes next';
    await redis.set(KEY, newer);
    assert.deepEqual(await call([200]), { reason: 'ok', sent: 1, faults: ['newer-version'] });
    assert.deepEqual(await call([PAUSE]), { reason: 'deferred', sent: 1, faults: ['newer-version'] });
    assert.deepEqual([await redis.get(KEY), await redis.pttl(KEY)], [newer, -1]);
  });

  await t.test('expires, but not before its pause ends', async () => {
    await call([200], { perHost: { requestsPerSecond: 5 } });
    const paced = await redis.ttl(KEY);
    await call([PAUSE]);
    const paused = await redis.ttl(KEY);
    assert.ok(paced > 0 && paced < 900, `${paced} s`);
    assert.ok(paused >= 3600 && paused < 4500, `${paused} s`);
  });

  await t.test('holds no secret', async () => {
    const url = `${HOST}/secret-path?token=secret-query`;
    const init = { method: 'PUT', headers: { authorization: 'Bearer secret-token' }, body: 'secret-body' };
    const refusal = { ...PAUSE, headers: { ...PAUSE.headers, 'set-cookie': 'secret-cookie' }, body: 'secret-reply' };
    await call([refusal], {}, url, init);
    await call([refusal], { hostKey: ({ headers }) => headers.get('authorization') }, url, init);
    const [hashed, plain] = (await redis.keys('*')).sort();
    assert.match(hashed, /^forbear:[0-9a-f]{32}$/);
    assert.equal(plain, KEY);
    for (const value of await redis.mget(hashed, plain)) assert.match(value, /^forbear [\d -]+$/);
  });

  async function frozenClient(t, options) {
    server.freeze();
    t.after(server.thaw);
    const faults = [];
    const onEvent = (event) => event.type === 'store-error' && faults.push(event.cause.name);
    return { faults, client: createClient({ fetch: scripted([200]), store: redisStore(redis), onEvent, ...options }) };
  }

  await t.test('that cannot be reached fails no call, however little each can wait', async (t) => {
    const { client } = await frozenClient(t);
    const retries = [{}, { maxWaitMs: 0 }, { maxWaitMs: 100 }, { budgetMs: 990 }, { budgetMs: 480 }];
    const results = await Promise.all(retries.map((retry) => client.request(HOST, { retry })));
    for (const { outcome } of results) assert.equal(outcome.reason, 'ok');
  });

  await t.test('that cannot be reached is not asked again after each slow hook', async (t) => {
    const { client, faults } = await frozenClient(t, { beforeAttempt: () => sleep(60) });
    for (let calls = 0; calls < 3; calls++) assert.ok((await client.request(HOST)).ok);
    assert.deepEqual(faults, ['TimeoutError']);
  });
});
