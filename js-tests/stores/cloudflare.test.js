import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { durableObjectStore } from 'forbear/cloudflare';
import { temporaryFolder } from '../support/programs.js';
import { startWorkerd, workerFrom } from '../support/runtimes.js';
import { play, serve } from '../support/server.js';
import { allPassed } from './suite.js';
import { until } from './until.js';

const load = (name) => workerFrom(fileURLToPath(new URL(`fixtures/${name}`, import.meta.url)));
const worker = await load('store-worker.js');
const write = (expected, value, ttlMs = 60_000) => ({ expected, value, ttlMs });

async function start(t, { useSQLite = true, ...options } = {}) {
  const durableObjects = { HOSTS: { className: 'OpenCoordinator', useSQLite } };
  const { miniflare, url } = await startWorkerd(t, { ...worker, durableObjects, ...options });
  const hosts = await miniflare.getDurableObjectNamespace('HOSTS');
  const ask = (key, init) => hosts.get(hosts.idFromName(key)).fetch('https://object.invalid/', init);
  const storage = async (key, put) => (await ask(key, put && { method: 'PUT', body: JSON.stringify(put) })).json();
  return { url, store: durableObjectStore(hosts), ask, storage };
}

describe('durableObjectStore', { concurrency: true }, () => {
  for (const useSQLite of [true, false]) {
    test(`passes the store suite from module scope, on ${useSQLite ? 'SQLite' : 'key-value'} storage`, async (t) => {
      const { url } = await start(t, { useSQLite });
      assert.deepEqual(await (await fetch(url)).json(), allPassed);
    });
  }

  test('state outlives the object and the runtime', { concurrency: 1 }, async (t) => {
    const durableObjectsPersist = temporaryFolder(t);
    await t.test('write', async (t) => {
      await (await start(t, { durableObjectsPersist })).store.exchange('host', write(null, 'kept'));
    });
    await t.test('read', async (t) => {
      assert.equal((await (await start(t, { durableObjectsPersist })).store.exchange('host')).value, 'kept');
    });
  });

  test('an alarm deletes expired state, and only that', async (t) => {
    const { store, storage } = await start(t);
    const isEmpty = async (key) => Object.keys(await storage(key)).length === 0;
    const rewrite = async (key, ...ttls) => {
      for (const ttlMs of ttls) {
        assert.ok((await store.exchange(key, write((await store.exchange(key)).value, 'state', ttlMs))).written);
      }
    };
    await rewrite('lasting', 1000, 60_000);
    await rewrite('shortened', 60_000, 100);
    await rewrite('extended', 1000, 1500);
    await until(async () => (await isEmpty('shortened')) && isEmpty('extended'));
    assert.equal((await store.exchange('lasting')).value, 'state');
  });

  test('entries of the first release are read, and anything else can be replaced', async (t) => {
    const { store, storage, ask } = await start(t);
    await storage('old', { state: { value: 'forbear 1', expiresAt: 32_503_680_000_000 } });
    assert.equal((await store.exchange('old')).value, 'forbear 1');

    await storage('damaged', { state: [1, 2] });
    const { value } = await store.exchange('damaged');
    assert.equal(typeof value, 'string');
    assert.equal((await store.exchange('damaged', write(value, 'state'))).written, true);

    for (const body of ['', 'null', '{"write":null}', '{"write":{"expected":"state","value":7,"ttlMs":1}}']) {
      assert.equal((await ask('damaged', { method: 'POST', body })).status, 400);
    }
    assert.equal((await store.exchange('damaged')).value, 'state');
  });

  test('a client at module scope serves many requests, though some end in the middle of a call', async (t) => {
    const origin = await serve(t, play(200));
    const durableObjects = { HOSTS: 'HostCoordinator' };
    const { url } = await startWorkerd(t, { ...(await load('handler-worker.js')), durableObjects });
    const ask = async (abandon) =>
      (await fetch(url, { method: 'POST', body: JSON.stringify({ url: origin.url, abandon }) })).json();
    assert.equal(await ask(true), 'abandoned');
    const plans = Array.from({ length: 30 }, (_, index) => index % 10 === 5);
    assert.deepEqual(
      await Promise.all(plans.map(ask)),
      plans.map((abandon) => (abandon ? 'abandoned' : 'ok')),
    );
  });

  test('a missing binding is refused at once, and the wrong one at its first use', async () => {
    assert.throws(() => durableObjectStore(undefined), { name: 'TypeError', message: /HostCoordinator/ });
    const other = { idFromName: String, get: () => ({ fetch: async () => new Response('', { status: 404 }) }) };
    await assert.rejects(durableObjectStore(other).exchange('host'), { code: 'EPROTO' });
  });
});
