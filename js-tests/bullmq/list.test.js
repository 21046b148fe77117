import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from 'forbear';
import { until } from '../stores/until.js';
import { redisServer } from '../support/redis.js';
import { play, serve } from '../support/server.js';
import { drain, idle, numbers, startList } from './support.js';

const urlsOn = ({ url }, length) => numbers(length).map((page) => `${url}/${page}`);
const commandsSoFar = async (plain) => Number(/total_commands_processed:(\d+)/.exec(await plain.info('stats'))[1]);

describe('a shared list', { skip: redisServer.skip, concurrency: 3 }, () => {
  test('drops repeats, keeps ids and data, and can be cleared', async (t) => {
    const [{ list, plain }, { url, requests }] = [await startList(t), await serve(t, play([200, {}, 'text']))];
    const items = [`${url}/~a`, new URL(`${url}/%7Ea`), { url: `${url}/b`, id: 7, data: { shelf: ['é', {}] } }];
    assert.deepEqual([await list.add(items), await list.add(items)], [2, 0]);
    assert.deepEqual(await list.status(), { ...idle, waiting: 2 });
    const results = await drain(createClient().collect(list, { read: 'text' }));
    assert.deepEqual(new Set(results.map(({ item }) => item)), new Set([items[0], items[2]]));
    assert.deepEqual([await list.add(items), await drain(createClient().collect(list)), requests.length], [0, [], 2]);
    await list.clear();
    assert.deepEqual(await plain.keys('bull:*'), []);
    assert.equal(await list.add(items), 2);
  });

  test('lists its failures, and takes up those that another try could help', async (t) => {
    let isMended = false;
    const { list } = await startList(t);
    const { url } = await serve(t, (request, response) =>
      response.writeHead(isMended ? 200 : +request.url.slice(1)).end(),
    );
    const run = () => drain(createClient({ attempts: 1 }).collect(list));
    await list.add([200, 404, 500].map((status) => `${url}/${status}`));
    assert.equal((await run()).length, 3);
    assert.deepEqual((await drain(list.failures())).map(({ status }) => status).sort(), [404, 500]);
    isMended = true;
    assert.equal(await list.retryFailed(), 1);
    assert.deepEqual(
      (await run()).map(({ item }) => item),
      [`${url}/500`],
    );
    assert.deepEqual(await list.status(), { ...idle, done: 2, failed: 1 });
  });

  test('gets back what a loop held as soon as it is left', async (t) => {
    const [{ list }, site] = [await startList(t), await serve(t, play(200))];
    await list.add(urlsOn(site, 200));
    let taken = 0;
    for await (const _ of createClient().collect(list)) if (++taken === 20) break;
    assert.deepEqual(await list.status(), { ...idle, waiting: 181, done: 19 });
    assert.equal((await drain(createClient().collect(list))).length, 181);
  });

  test('does not end while another process is still adding', async (t) => {
    const [{ list, open }, site] = [await startList(t), await serve(t, play(200))];
    async function* slowly() {
      yield `${site.url}/first`;
      await sleep(1000);
      yield `${site.url}/second`;
    }
    const adding = open().add(slowly());
    await until(async () => (await list.status()).waiting > 0);
    assert.deepEqual([(await drain(createClient().collect(list))).length, await adding], [2, 2]);
  });

  test('keeps the items of a paused host for a later run, which shares the pause', async (t) => {
    const { list, open } = await startList(t);
    const [paused, healthy] = [await serve(t, play([429, { 'retry-after': 300 }])), await serve(t, play(200))];
    await list.add([...urlsOn(paused, 5000), ...urlsOn(healthy, 100)]);
    const results = await drain(createClient().collect(list));
    assert.deepEqual([results.length, results.every(({ ok }) => ok)], [100, true]);
    assert.deepEqual(await list.status(), { ...idle, deferred: 5000, done: 100 });
    const sent = paused.requests.length;
    assert.deepEqual([await drain(createClient().collect(open())), paused.requests.length], [[], sent]);
  });

  test('has its deferred items taken up when their pause is over', async (t) => {
    const [{ list }, site] = [await startList(t), await serve(t, play([429, { 'retry-after': 2 }], 200))];
    await list.add(urlsOn(site, 60));
    const run = () => drain(createClient({ maxWaitMs: 100, perHost: { concurrency: 1 } }).collect(list));
    assert.deepEqual(await run(), []);
    await until(async () => (await list.status()).deferred === 0);
    assert.equal((await run()).length, 60);
    assert.ok(site.requests[1].at - site.requests[0].at >= 2000);
  });

  test('is waited for under budgetMs: Infinity, with no more commands for more items', async (t) => {
    async function commandsInPause(items) {
      const [{ list, plain }, site] = [await startList(t), await serve(t, play([429, { 'retry-after': 6 }], 200))];
      await list.add(urlsOn(site, items));
      const results = drain(createClient({ budgetMs: Infinity, perHost: { concurrency: 1 } }).collect(list));
      await until(() => site.requests.length > 0);
      await sleep(1000);
      const before = await commandsSoFar(plain);
      await sleep(3000);
      const commands = (await commandsSoFar(plain)) - before;
      assert.equal((await results).filter(({ ok }) => ok).length, items);
      assert.ok(site.requests[1].at - site.requests[0].at >= 6000);
      return commands;
    }
    const [few, many] = await Promise.all([50, 1500].map(commandsInPause));
    assert.ok(many < 2 * few, `${few} commands, then ${many}`);
  });

  test('never stores a header or a credential', async (t) => {
    const [{ list, plain }, site] = [await startList(t, ['--rdbcompression', 'no']), await serve(t, play(500))];
    for (const item of [
      { url: site.url, headers: { authorization: 'secret' } },
      site.url.replace('//', '//user:secret@'),
      new Request(site.url, { headers: { authorization: 'secret' } }),
    ]) {
      await assert.rejects(
        list.add([`${site.url}/good`, item]),
        ({ message }) => /^item 2 /.test(message) && !/secret/.test(message),
      );
    }
    await drain(createClient({ attempts: 1 }).collect(list, { headers: { authorization: 'secret' } }));
    assert.equal(site.requests[0].headers.authorization, 'secret');
    const dumps = await Promise.all((await plain.keys('*')).map((key) => plain.dumpBuffer(key)));
    assert.deepEqual(
      ['/good', 'secret'].map((text) => Buffer.concat(dumps).includes(text)),
      [true, false],
    );
  });

  test('opens whole as version 1 stored it', async (t) => {
    const { list, plain } = await startList(t);
    const commands = JSON.parse(readFileSync(new URL('fixtures/list-v1.json', import.meta.url), 'utf8'));
    for (const command of commands) await plain.call(...command);
    assert.deepEqual(await list.status(), { ...idle, waiting: 2, done: 1, failed: 1 });
    const known = ['done', 'gone', 'next'].map((page) => `https://shop.example/${page}`);
    assert.equal(await list.add([...known, { url: 'https://shop.example/other', id: 7 }]), 0);
    assert.deepEqual(
      (await drain(list.failures())).map(({ status }) => status),
      [404],
    );
    const results = await drain(createClient({ fetch: async () => new Response('') }).collect(list));
    assert.deepEqual(
      new Set(results.map(({ item }) => item)),
      new Set([known[2], { url: 'https://shop.example/7', id: 7, data: { shelf: 3 } }]),
    );
  });
});
