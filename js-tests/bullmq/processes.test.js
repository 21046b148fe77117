// Real processes at work on one shared list.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { createClient } from 'forbear';
import { until } from '../cli/command.js';
import { redisServer } from '../support/redis.js';
import { serve } from '../support/server.js';
import { drain, idle, numbers, startList, startWorker } from './support.js';

/** Page N links to its ten children and to the page before it. */
function serveTree(t, size, onRequest) {
  return serve(t, ({ url }, response, index) => {
    onRequest?.(index);
    const page = Number(url.slice(1));
    const links = [page - 1, ...numbers(10).map((child) => page * 10 + child + 1)];
    response.end(JSON.stringify(links.filter((link) => link >= 0 && link < size).map((link) => `/${link}`)));
  });
}

const serveLeaves = (t) => serve(t, (_, response) => response.end('[]'));
const endOf = (workers) => Promise.all(workers.map(({ done }) => done));
const distinctUrls = (requests) => new Set(requests.map(({ url }) => url)).size;

function assertSpread(ends, total) {
  for (const { code, stderr, lines } of ends) {
    assert.deepEqual([code, stderr], [0, '']);
    assert.ok(lines.length > total / 20, `${lines.length} of ${total}`);
  }
  const lines = ends.flatMap(({ lines }) => lines);
  assert.deepEqual([lines.length, new Set(lines).size], [total, total]);
}

describe('processes that share a list', { skip: redisServer.skip }, () => {
  test('four crawl 20,000 pages, each once', async (t) => {
    const [{ redis, list }, site] = [await startList(t), await serveTree(t, 20_000)];
    const settings = { redis: redis.url, origins: [site.url], pages: [0] };
    assertSpread(await endOf(numbers(4).map(() => startWorker(t, settings))), 20_000);
    assert.equal(site.requests.length, 20_000);
    assert.deepEqual(await list.status(), { ...idle, done: 20_000 });
  });

  test('four add the same 50,000 URLs on 20 hosts, and fetch each once', async (t) => {
    const [{ redis }, hosts] = [await startList(t), await Promise.all(numbers(20).map(() => serveLeaves(t)))];
    const settings = { redis: redis.url, origins: hosts.map(({ url }) => url), pages: numbers(2500) };
    assertSpread(await endOf(numbers(4).map(() => startWorker(t, settings))), 50_000);
    for (const { requests } of hosts) assert.equal(requests.length, 2500);
  });

  test('every page arrives although one process after another is killed', async (t) => {
    const { redis, list } = await startList(t);
    const workers = [];
    const site = await serveTree(t, 6000, (index) => {
      if (![0, 5, 60, 1500, 4000].includes(index)) return;
      workers.at(-2).child.kill('SIGKILL');
      workers.push(startWorker(t, settings));
    });
    const settings = { redis: redis.url, origins: [site.url], pages: [0], lockDuration: 2000 };
    workers.push(startWorker(t, settings), startWorker(t, settings));
    await until(() => workers.length === 7);
    const ends = await endOf(workers);
    assert.deepEqual(
      ends.slice(-2).map(({ code }) => code),
      [0, 0],
    );
    assert.equal(new Set(ends.flatMap(({ lines }) => lines)).size, 6000);
    assert.deepEqual(await list.status(), { ...idle, done: 6000 });
    // Only what a process had fetched and not yet reported is fetched again.
    assert.ok(site.requests.length < 7500, `${site.requests.length} requests`);
  });

  test('a restart of Redis with its append-only file loses nothing', async (t) => {
    const { redis, list } = await startList(t, ['--appendonly', 'yes']);
    const site = await serveTree(t, 5000);
    const workers = numbers(2).map(() => startWorker(t, { redis: redis.url, origins: [site.url], pages: [0] }));
    await until(() => site.requests.length > 1000);
    await redis.kill();
    await redis.start();
    const ends = await endOf(workers);
    for (const { code, stderr } of ends) assert.deepEqual([code, stderr], [0, '']);
    assert.equal(new Set(ends.flatMap(({ lines }) => lines)).size, 5000);
    assert.equal(distinctUrls(site.requests), 5000);
    assert.deepEqual(await list.status(), { ...idle, done: 5000 });
  });

  test('an item that kills every worker fails alone', async (t) => {
    const [{ redis, list }, site] = [await startList(t), await serveLeaves(t)];
    const pages = [...numbers(3), 'poison', ...numbers(40).slice(3)];
    const settings = { redis: redis.url, origins: [site.url], pages, lockDuration: 600 };
    let deaths = 0;
    while ((await startWorker(t, settings).done).code !== 0) assert.ok(++deaths <= 4);
    assert.deepEqual(await list.status(), { ...idle, done: 40, failed: 1 });
    const [failure] = await drain(list.failures());
    assert.deepEqual([failure.url, failure.attempts], [`${site.url}/poison`, 0]);
    assert.equal(await list.retryFailed(), 1);
    assert.equal((await drain(createClient().collect(list)))[0].ok, true);
  });
});
