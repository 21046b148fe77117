// With default options, waiting for a host is not failing.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient } from 'forbear';
import OpenAI from 'openai';
import { all } from '../sites/site.js';
import { after, failureOf, never, transport, virtualTime } from '../support/virtual.js';

const url = 'http://parts.test/';
const urls = (count, origin = url) => Array.from({ length: count }, (_, index) => `${origin}${index}`);
const reasons = (results) => [...new Set(results.map(({ outcome }) => outcome.reason))].sort();

/** A body that gets `bytes` each second, `count` times. */
function dripping(bytes, count) {
  return new ReadableStream({
    async pull(stream) {
      await after(1000);
      if (count-- > 0) stream.enqueue(new Uint8Array(bytes));
      else stream.close();
    },
  });
}

test('a pause of up to 90 s is waited out, a longer one only under budgetMs: Infinity', async (t) => {
  const time = virtualTime(t);
  for (const [seconds, options, reason] of [
    [89, {}, 'ok'],
    [91, {}, 'deferred'],
    [89, { budgetMs: 60_000 }, 'deferred'],
    [7200, { budgetMs: Infinity }, 'ok'],
  ]) {
    const { fetch } = transport((_url, index) => (index === 0 ? [429, { 'retry-after': seconds }] : 200));
    const { outcome } = await time.finish(createClient({ fetch, ...options }).request(url));
    assert.equal(outcome.reason, reason, `${seconds} s`);
  }
});

test('300 completions at once, of 2 to 20 s each, all arrive through the openai package', async (t) => {
  const time = virtualTime(t);
  const completion = JSON.stringify({ choices: [{ message: { content: 'gasket' } }] });
  const server = transport((_url, index) =>
    after(2000 + ((index * 7919) % 18_000), [200, { 'content-type': 'application/json' }, completion]),
  );
  const client = createClient({ fetch: server.fetch, repeatable: true });
  const openai = new OpenAI({ apiKey: 'test', baseURL: url, fetch: client.fetch, maxRetries: 0 });
  const ask = () => openai.chat.completions.create({ model: 'm', messages: [] });
  const answers = await time.finish(Promise.all(Array.from({ length: 300 }, ask)));
  assert.deepEqual([answers.length, server.sent.length, server.mostInFlight], [300, 300, 8]);
});

test('the default timeout follows a host whose answers take longer', async (t) => {
  const [time, server] = [virtualTime(t), transport(() => 200, 35_000)];
  const results = await time.finish(all(createClient({ fetch: server.fetch }).collect(urls(100))));
  assert.deepEqual(reasons(results), ['ok']);
  assert.ok(server.sent.length <= 116, `${server.sent.length} requests`);
});

test('a call with too little left for the usual answer is deferred unsent', async (t) => {
  const [time, server] = [virtualTime(t), transport(() => 200, 8000)];
  const client = createClient({ fetch: server.fetch, budgetMs: 20_000, perHost: { concurrency: 1 } });
  const results = await time.finish(Promise.all(urls(3).map((each) => client.request(each))));
  assert.deepEqual(
    results.map(({ outcome }) => `${outcome.reason} ${outcome.attempts}`),
    ['ok 1', 'ok 1', 'deferred 0'],
  );
});

test('a body that keeps coming is not cut by a default limit, and a trickle is', async (t) => {
  const time = virtualTime(t);
  const clientFor = (bytes) => createClient({ fetch: async () => new Response(dripping(bytes, 300)), attempts: 1 });
  assert.equal((await time.finish(clientFor(1000).request(url))).value.length, 300_000);
  assert.equal((await time.finish(clientFor(1).request(url))).outcome.category, 'timeout');
});

test("'auto' finds a roomy host's concurrency, and a ceiling falls to what a queueing host can use", async (t) => {
  const time = virtualTime(t);
  async function concurrencyAt(workers, concurrency) {
    const freeAt = Array(workers).fill(0);
    const { fetch } = transport(() => {
      const worker = freeAt.indexOf(Math.min(...freeAt));
      freeAt[worker] = Math.max(freeAt[worker], Date.now()) + 500;
      return after(freeAt[worker] - Date.now(), 200);
    }, 0);
    const client = createClient({ fetch, perHost: { concurrency } });
    await time.finish(all(client.collect(urls(workers * 40 + 200))));
    return client.stats().hosts['http://parts.test'].concurrency;
  }
  const [roomy, narrow] = [await concurrencyAt(60, 'auto'), await concurrencyAt(2, 8)];
  assert.ok(roomy >= 48 && roomy <= 128 && narrow <= 3, `${roomy} and ${narrow}`);
});

test('a host that begins to refuse everything is blocked, and the rest of the list is kept for later', async (t) => {
  const [time, server] = [virtualTime(t), transport((_url, index) => (index < 50 ? 200 : 403), 100)];
  const client = createClient({ fetch: server.fetch });
  const results = await time.finish(all(client.collect(urls(2000))));
  const unsent = results.filter(({ outcome }) => outcome.attempts === 0 && outcome.nextEligibleAt !== null);
  assert.ok(server.sent.length < 80 && unsent.length > 1920, `${server.sent.length} sent, ${unsent.length} kept`);
  assert.equal(client.stats().hosts['http://parts.test'].limitedBy, 'blocked');
  assert.match(unsent[0].error.message, /has blocked this client, and is left alone until 2026-/);
});

test('a run of forbidden pages stays not-retryable', async (t) => {
  const isForbidden = (each) => Number(each.slice(url.length)) % 1000 >= 700;
  const [time, server] = [virtualTime(t), transport((each) => (isForbidden(each) ? 403 : 200), 100)];
  const results = await time.finish(all(createClient({ fetch: server.fetch }).collect(urls(1200))));
  assert.ok(results.every(({ item, outcome }) => outcome.reason === (isForbidden(item) ? 'not-retryable' : 'ok')));
});

for (const [trouble, answer] of Object.entries({
  hangs: never,
  'is down': () => 503,
  'is paused': () => [429, { 'retry-after': 80 }],
})) {
  test(`a host that ${trouble} does not hold up the others in a long streamed list`, async (t) => {
    const time = virtualTime(t);
    async function timeWith(hosts) {
      const { fetch } = transport((each) => (each.includes('bad') ? answer() : 200), 100);
      const list = function* () {
        for (let page = 0; page < 3000; page++) for (const host of hosts) yield `http://${host}.test/${page}`;
      };
      const from = time.elapsed();
      let delivered = 0;
      for await (const { ok } of createClient({ fetch }).collect(list())) if (ok && ++delivered === 3000) break;
      return time.elapsed() - from;
    }
    const [alone, beside] = [await time.finish(timeWith(['good'])), await time.finish(timeWith(['bad', 'good']))];
    assert.ok(beside <= 1.2 * alone, `${beside} ms, and alone ${alone}`);
  });
}

test('every stop says what happened and what to do', async (t) => {
  const time = virtualTime(t);
  const messageOf = async (answer, options) =>
    (await time.finish(createClient({ fetch: transport(answer).fetch, ...options }).request(url))).error.message;
  assert.match(
    await messageOf(() => [429, { 'retry-after': 3600 }]),
    /paused until 2026-01-15T13:00:0\dZ; the last attempt met status 429.*budgetMs: Infinity/,
  );
  assert.match(await messageOf(() => 502), /^attempt limit reached: the last attempt met status 502/);
  assert.match(await messageOf(never, { attemptTimeoutMs: 50 }), /raise attemptTimeoutMs/);
  const error = await time.finish(failureOf(createClient({ fetch: never, budgetMs: 50 }).fetch(url)));
  assert.match(error.message, /raise budgetMs/);
});

test('a host that answers only 429 is not called down', async (t) => {
  const time = virtualTime(t);
  const client = createClient({ fetch: transport(() => 429).fetch });
  const results = await time.finish(Promise.all(urls(100).map((each) => client.request(each))));
  assert.match(results.at(-1).error.message, /the host refuses every request/);
});

test('a host that turns away old signatures is still seen to be blocked, or down', async (t) => {
  const time = virtualTime(t);
  for (const [status, signs] of [
    [403, true],
    [503, true],
    [503, false],
  ]) {
    const [used, from] = [new Set(), Date.now() + 50];
    let [nonces, refused] = [0, 0];
    const { fetch } = transport((target, _index, { headers }) => {
      const nonce = signs ? headers.get('x-nonce') : target;
      if (used.has(nonce)) return 401;
      const isInTrouble = Date.now() > from && Date.now() < from + 55_000;
      if (!isInTrouble) used.add(nonce);
      return isInTrouble && ++refused ? status : 200;
    });
    const beforeAttempt = signs ? ({ headers }) => headers.set('x-nonce', ++nonces) : undefined;
    const list = Array.from({ length: 500 }, (_, index) => `${url}/${index}`);
    const results = await time.finish(all(createClient({ fetch, beforeAttempt }).collect(list)));
    const delivered = results.filter(({ ok }) => ok).length;
    assert.ok(delivered >= (status === 403 ? 480 : 500) && refused < 50, `${status}: ${delivered}, ${refused}`);
  }
});

test('a body is counted through a clone and through a tee', async (t) => {
  const time = virtualTime(t);
  const fetch = async (_url, { signal }) =>
    new Response(dripping(1000, 200).pipeThrough(new TransformStream(), { signal }));
  for (const branch of [(response) => response.clone(), (response) => new Response(response.body.tee()[0])]) {
    const text = createClient({ fetch })
      .fetch(url)
      .then((response) => branch(response).text());
    assert.equal((await time.finish(text)).length, 200_000);
  }
});

test('with no end to its budget, a call outlasts a host that takes 100 s', async (t) => {
  const [time, { fetch }] = [virtualTime(t), transport(() => 200, 100_000)];
  assert.ok((await time.finish(createClient({ fetch, budgetMs: Infinity }).request(url))).ok);
});

test('a list waits out a block, and a forbidden page keeps its status and its error body', async (t) => {
  const time = virtualTime(t);
  for (const [attempts, ofBlockedItems] of [
    [4, 'ok'],
    [1, 'deferred'],
  ]) {
    let [count, blockedUntil] = [0, 0];
    const fetch = async (input) => {
      if (++count === 15) blockedUntil = Date.now() + 20_000;
      const isForbidden = Date.now() < blockedUntil || /\/(3|59)$/.test(input);
      await after(50);
      return new Response(isForbidden ? 'no entry' : 'page', { status: isForbidden ? 403 : 200 });
    };
    const results = await time.finish(all(createClient({ fetch, attempts }).collect(urls(60), { errorBodyBytes: 99 })));
    const forbidden = results.filter(({ outcome }) => outcome.reason === 'not-retryable');
    assert.deepEqual(
      forbidden.map(({ item, outcome, errorBody }) => [item, outcome.status, errorBody]),
      [3, 59].map((page) => [`${url}${page}`, 403, 'no entry']),
    );
    assert.deepEqual(reasons(results), [...new Set(['not-retryable', 'ok', ofBlockedItems])].sort());
  }
});
