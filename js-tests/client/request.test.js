import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { getEventListeners } from 'node:events';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { gzipSync } from 'node:zlib';
import { ContentError, createClient } from 'forbear';
import { scripted } from 'forbear/testing';
import nodeFetch from 'node-fetch';
import { play, serve } from '../support/server.js';
import { after, never, virtualTime } from '../support/virtual.js';

const URL_A = 'http://a.test/';
const request = (steps, init) => createClient({ fetch: scripted(steps), backoff: { baseMs: 1 } }).request(URL_A, init);

test('a body is read as text, JSON or bytes, and may be empty', async () => {
  const latin1 = { body: Buffer.from('café', 'latin1'), headers: { 'content-type': 'text/html; charset=ISO-8859-1' } };
  for (const [step, read, value] of [
    [{ body: 'café' }, undefined, 'café'],
    [latin1, 'text', 'café'],
    [{ body: '\ufeff{"a":1}' }, 'json', { a: 1 }],
    [{ body: 'a' }, 'bytes', Uint8Array.of(97)],
    [204, 'text', ''],
    [204, 'json', null],
    [204, (response) => response.status, 204],
  ]) {
    const result = await request([step], { read });
    assert.deepEqual([result.ok, result.value, 'error' in result], [true, value, false]);
  }
});

test('a failure has an error and an outcome, and no value', async () => {
  for (const [status, reason] of [
    [404, 'not-retryable'],
    [304, 'not-retryable'],
    [503, 'attempt-limit'],
  ]) {
    const { ok, error, outcome, ...rest } = await request([status]);
    assert.deepEqual(
      [ok, error.name, outcome.reason, outcome.status, rest],
      [false, 'RetryError', reason, status, { url: 'http://a.test/', redirected: false }],
    );
    assert.equal(error.outcome, outcome);
  }
  assert.equal((await request([304], { acceptStatuses: [304] })).outcome.reason, 'ok');
});

test('a truncated 200 is retried, even if read swallows the error', async (t) => {
  const { url } = await serve(t, ({ socket }, response, index) => {
    if (index % 2) return response.end('whole');
    response.writeHead(200, { 'content-length': 100 }).write('part', () => socket.end());
  });
  for (const [fetch, read] of [
    [undefined, 'text'],
    [nodeFetch, 'text'],
    [undefined, (response) => response.text().catch(() => 'partial')],
  ]) {
    const { value, outcome } = await createClient({ fetch, backoff: { baseMs: 1 } }).request(url, { read });
    assert.deepEqual([value, outcome.attempts], ['whole', 2]);
  }
});

test('invalid JSON is invalid-content, and quotes no body', async () => {
  for (const read of ['json', (response) => response.json()]) {
    const result = await request([{ body: 'SECRET' }], { read });
    assert.deepEqual(
      [result.outcome.reason, result.outcome.category, result.outcome.attempts],
      ['invalid-content', 'content', 1],
    );
    assert.match(result.error.message, /not valid JSON/);
    assert.doesNotMatch(inspect(result, { depth: null }), /SECRET/);
  }
});

test("read's errors pass unchanged, and only a ContentError that says so is retried", async () => {
  for (const [thrown, reason, attempts] of [
    [new ContentError('no sku'), 'invalid-content', 1],
    [new TypeError('fetch failed'), 'invalid-content', 1],
    [new ContentError('stale', { retry: true }), 'attempt-limit', 4],
  ]) {
    const { error, outcome } = await request([{ body: 'x' }], { read: () => Promise.reject(thrown) });
    assert.deepEqual([error === thrown, outcome.reason, outcome.attempts], [true, reason, attempts]);
  }
});

test('a gzip body past maxBodyBytes is refused before it ends', async (t) => {
  // The body never ends, so only a reader that stops early can return.
  const member = gzipSync(Buffer.alloc(1 << 24));
  const { url } = await serve(t, (_request, response) =>
    response.writeHead(200, { 'content-encoding': 'gzip' }).write(member),
  );
  for (const read of ['bytes', (response) => response.arrayBuffer()]) {
    const { error, outcome } = await createClient().request(url, { read, maxBodyBytes: 1 << 20 });
    assert.deepEqual([outcome.reason, outcome.attempts], ['invalid-content', 1]);
    assert.match(error.message, /maxBodyBytes/);
  }
  assert.equal((await request([{ body: 'four' }], { maxBodyBytes: 4 })).value, 'four');
});

test('read sees the real response, and what it leaves unread is released', async (t) => {
  const { url } = await serve(t, play([200, { etag: 'a' }, 'x']));
  const read = (response) => [response.url, response.status, response.headers.get('etag')];
  assert.deepEqual((await createClient().request(url, { read })).value, [`${url}/`, 200, 'a']);
  let cancelled = false;
  await request([{ body: new ReadableStream({ cancel: () => (cancelled = true) }) }], { read });
  assert.ok(cancelled);
});

test('bodyTimeoutMs lets a read outlast the budget', async (t) => {
  const read = () => after(90_000, 'whole');
  const { value } = await virtualTime(t).finish(request([{ body: 'x' }], { read, retry: { bodyTimeoutMs: Infinity } }));
  assert.equal(value, 'whole');
});

test('a slot is held until read ends, and a stalled read is retried', async (t) => {
  const time = virtualTime(t);
  const client = createClient({ fetch: scripted([{ body: 'x' }]), perHost: { concurrency: 1 }, random: () => 0 });
  const read = () => after(5000).then(time.elapsed);
  const results = await time.finish(Promise.all([client.request(URL_A, { read }), client.request(URL_A, { read })]));
  assert.deepEqual(
    results.map(({ value }) => value),
    [5000, 10_000],
  );

  const { outcome, error } = await time.finish(client.request(URL_A, { read: never }));
  assert.deepEqual(
    [error.name, outcome.reason, outcome.status, outcome.attempts],
    ['TimeoutError', 'budget-exhausted', 200, 3],
  );
  assert.equal(time.timers(), 0);
});

test('a read that times out has its body cancelled, and does not see it as whole', async (t) => {
  const [cancelled, seen] = [[], []];
  const body = new ReadableStream({ cancel: () => void cancelled.push(true) });
  const read = (response) =>
    response.text().then(
      () => seen.push('whole'),
      (error) => seen.push(error.name),
    );
  const time = virtualTime(t);
  await time.finish(request([{ body }], { read, retry: { attempts: 1 } }));
  await time.advance(1);
  assert.deepEqual([cancelled, seen], [[true], ['TimeoutError']]);
});

test("no listener is left on an attempt's signal, however its read ends", async (t) => {
  const [time, fetch] = [virtualTime(t), scripted([{ body: 'x' }])];
  for (const read of ['text', 'json', never]) {
    await time.finish(createClient({ fetch, attempts: 1 }).request(URL_A, { read }));
  }
  assert.deepEqual(
    fetch.calls.map(({ signal }) => getEventListeners(signal, 'abort').length),
    [0, 0, 0],
  );
});

test('a read function gets a response whose reason phrase is not ASCII', async (t) => {
  const { url } = await serve(t, ({ socket }) =>
    socket.end('HTTP/1.1 200 成功\r\ncontent-length: 2\r\nconnection: close\r\n\r\nok'),
  );
  const read = async (response) => [response.status, response.statusText, await response.text()];
  assert.deepEqual((await createClient().request(url, { read })).value, await read(await fetch(url)));
});

test('a body that read leaves behind fails, and does not look whole', async () => {
  const { value } = await request([{ body: 'record' }], { read: (response) => response });
  await assert.rejects(value.text(), /cancelled when read returned/);
});

test('a response that is read counts for what requestsPerAttempt says', async () => {
  const read = () => Promise.reject(new ContentError('empty', { retry: true }));
  const fetch = scripted([200]);
  const { outcome } = await createClient({ fetch, requestsPerAttempt: () => 4 }).request(URL_A, { read });
  assert.deepEqual([outcome.reason, outcome.attempts, fetch.calls.length], ['attempt-limit', 4, 1]);
});

test('hashing a large body for its id gives way to an abort and to the deadline', async (t) => {
  let now = 0;
  t.mock.method(performance, 'now', () => ++now);
  const [fetch, controller] = [scripted([200]), new AbortController()];
  const [client, init] = [createClient({ fetch }), { method: 'PUT', body: new Uint8Array(8 << 20) }];
  setTimeout(() => controller.abort(new Error('enough')), 0);
  await assert.rejects(client.request(URL_A, { ...init, signal: controller.signal }), /enough/);
  const { outcome } = await client.request(URL_A, { ...init, retry: { budgetMs: 50 } });
  assert.deepEqual([outcome.reason, outcome.id, fetch.calls.length], ['budget-exhausted', null, 0]);
});

test('a large body gets its id under fake timers that nobody advances', async (t) => {
  virtualTime(t);
  const body = new Uint8Array(2 << 20);
  const digest = createHash('sha256').update(`PUT\n${URL_A}\n`).update(body).digest('hex');
  assert.equal((await request([200], { method: 'PUT', body })).outcome.id, digest.slice(0, 32));
});

test('a clone inside read keeps the reason phrase', async () => {
  const fetch = async () => new Response('a', { statusText: 'Fine' });
  assert.equal((await createClient({ fetch }).request(URL_A, { read: (it) => it.clone().statusText })).value, 'Fine');
});
