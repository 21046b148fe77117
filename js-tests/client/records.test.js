// A record is neither lost to the caller's own slowness, nor taken for whole before it is.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient } from 'forbear';
import { readPage } from 'forbear/crawl';
import { nodeTransport } from 'forbear/node';
import { all } from '../sites/site.js';
import { play, serve } from '../support/server.js';
import { after, failureOf, never, transport, virtualTime } from '../support/virtual.js';

const url = 'http://a.test/report';

test("a list's 202 is retried, and the last is yielded but not journalled", async (t) => {
  const [time, journal] = [virtualTime(t), new Map()];
  const server = transport((_url, index) => (index < 5 ? [202, { 'retry-after': 2 }, '{}'] : [200, {}, '[1]']));
  const client = createClient({ fetch: server.fetch, shouldRetry: () => false });
  const run = async (init) =>
    (await time.finish(all(client.collect([url], { journal, ...init })))).map(({ ok, value, outcome }) => [
      ok,
      value,
      outcome.attempts,
    ]);
  assert.deepEqual([await run(), journal.size, time.elapsed()], [[[true, '{}', 4]], 0, 3 * 2000 + 4 * 5]);
  assert.deepEqual([await run(), await run()], [[[true, '[1]', 2]], []]);
});

test('a 202 is the record of a single call, of a POST, of acceptStatuses, and where no retry fits', async (t) => {
  const [time, server] = [virtualTime(t), transport(() => [202, { 'retry-after': 2 }, '{}'])];
  const client = createClient({ fetch: server.fetch });
  const inits = [{ method: 'POST' }, { acceptStatuses: [202] }, { retry: { budgetMs: 1000 } }];
  const journalled = [];
  for (const init of inits) {
    const journal = new Map();
    assert.equal((await time.finish(all(client.collect([url], { journal, ...init }))))[0].value, '{}');
    journalled.push(journal.size);
  }
  assert.equal((await time.finish(client.request(url))).value, '{}');
  assert.deepEqual([server.sent.length, journalled], [4, [1, 1, 0]]);
});

test('a read that works on after its body, or between chunks, runs once', async (t) => {
  const time = virtualTime(t);
  const afterWhole = (ms) => async (response) => after(ms, await response.text());
  const betweenChunks = async ({ body }) => {
    for await (const _ of body) await after(70_000);
    return 'part';
  };
  for (const [read, retry, reason, elapsedMs] of [
    [afterWhole(25_000), {}, 'ok', 25_000],
    [afterWhole(200_000), {}, 'ok', 200_000],
    [afterWhole(25_000), { attemptTimeoutMs: 1000 }, 'ok', 25_000],
    [afterWhole(25_000), { bodyTimeoutMs: 1000 }, 'ok', 25_000],
    [betweenChunks, {}, 'ok', 70_000],
    [afterWhole(40_000), { budgetMs: 30_000 }, 'budget-exhausted', 30_000],
    [afterWhole(40_000), { budgetMs: 30_000, bodyTimeoutMs: 1000 }, 'budget-exhausted', 30_000],
    [(response) => response.text().then(never), {}, 'budget-exhausted', 300_000],
  ]) {
    const { fetch } = transport(() => [200, {}, 'part'], 0);
    const { outcome } = await time.finish(createClient({ fetch }).request(url, { read, retry }));
    assert.deepEqual(
      [outcome.reason, outcome.attempts, outcome.elapsedMs],
      [reason, 1, elapsedMs],
      JSON.stringify(retry),
    );
  }
});

test("a returned body's default time runs only while it is being read", async (t) => {
  const time = virtualTime(t);
  const fetch = async (target, { signal }) => {
    const start = (stream) => {
      signal.addEventListener('abort', () => stream.error(signal.reason));
      stream.enqueue(new TextEncoder().encode('part'));
    };
    return new Response(
      new ReadableStream({ start, pull: (stream) => target === url || stream.close() }, { highWaterMark: 0 }),
    );
  };
  const client = createClient({ fetch, perHost: { requestsPerSecond: 1 } });
  const urls = Array.from({ length: 200 }, (_, index) => `${url}/${index}`);
  const [stalled, ...responses] = await time.finish(Promise.all([url, ...urls].map((it) => client.fetch(it))));
  const reader = responses.shift().body.getReader();
  await reader.read();
  await time.advance(600_000);
  assert.ok((await reader.read()).done);
  assert.deepEqual(new Set(await Promise.all(responses.map((response) => response.text()))), new Set(['part']));
  const readAt = time.elapsed();
  assert.equal((await time.finish(failureOf(stalled.text()))).name, 'TimeoutError');
  assert.equal(time.elapsed() - readAt, 60_000);
});

test("a response's clone has its URL, in read and after fetch, on any transport", async (t) => {
  const page = play([200, { 'content-type': 'text/html' }, '<a href=next>']);
  const server = await serve(t, (request, response) =>
    request.url === '/' ? response.writeHead(302, { location: '/a/#top' }).end() : page(request, response, 0),
  );
  const read = async (response) => {
    const clone = response.clone().clone();
    return [clone.url, clone.redirected, (await readPage(clone)).links];
  };
  const [own, expected] = [nodeTransport({ proxy: '' }), [`${server.url}/a/`, true, [`${server.url}/a/next`]]];
  assert.deepEqual(await read(await own(server.url)), expected);
  for (const client of [createClient(), createClient({ fetch: own })]) {
    assert.deepEqual((await client.request(server.url, { read })).value, expected);
    assert.deepEqual(await read(await client.fetch(server.url)), expected);
  }
});

test('a QUERY is repeated', async (t) => {
  const { fetch } = transport((_url, index) => (index ? 200 : 503));
  const { outcome } = await virtualTime(t).finish(createClient({ fetch }).request(url, { method: 'QUERY', body: 'q' }));
  assert.deepEqual([outcome.reason, outcome.attempts], ['ok', 2]);
});
