// A client inside a program that exists already: as the global fetch, and around another HTTP client.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import axios from 'axios';
import { createClient, RetryError } from 'forbear';
import got from 'got';
import { play, serve } from '../support/server.js';
import { after, failureOf, never, transport, virtualTime } from '../support/virtual.js';

const url = 'http://parts.test/';

function installing(t) {
  const native = globalThis.fetch;
  t.after(() => {
    globalThis.fetch = native;
  });
}

for (const [name, wrap] of Object.entries({
  'by itself': (inner) => inner,
  'under a tracer': (inner) => async (input, init) => inner(await input, { ...init }),
  'under a tracer that builds a Request': (inner) => (input, init) => inner(new Request(input, init)),
  'under a second client': () => createClient().fetch,
  'with a transport that calls it': () => createClient({ fetch: (input, init) => fetch(input, init) }).fetch,
  'made at its first use': () => {
    let client;
    return (input, init) => {
      client ??= createClient();
      return client.fetch(input, init);
    };
  },
})) {
  test(`client.fetch works as the global fetch, ${name}`, async (t) => {
    installing(t);
    const server = await serve(t, play(503, [200, {}, 'part']));
    globalThis.fetch = createClient({ budgetMs: 5000 }).fetch;
    globalThis.fetch = wrap(globalThis.fetch);
    assert.equal(await (await fetch(server.url)).text(), 'part');
    assert.equal((await fetch(new Request(server.url, { method: 'POST', body: 'x' }))).status, 200);
    assert.deepEqual(
      server.requests.map(({ body }) => String(body)),
      ['', '', 'x'],
    );
  });
}

test('a fetch that a test installs later is used', async (t) => {
  installing(t);
  const client = createClient();
  globalThis.fetch = client.fetch;
  globalThis.fetch = async () => new Response('stub');
  assert.equal((await client.request(url)).value, 'stub');
});

test("a fault of the caller's own fetch is thrown as it is, after one attempt", async (t) => {
  const time = virtualTime(t);
  const faults = [
    new ReferenceError('x is not defined'),
    new SyntaxError('no'),
    new TypeError('x.y is not a function'),
  ];
  for (const error of [...faults, new TypeError('odd')]) {
    const { fetch, sent } = transport(() => Promise.reject(error));
    const thrown = await time.finish(failureOf(createClient({ fetch }).fetch(url)));
    if (faults.includes(error)) assert.deepEqual([thrown === error, sent.length], [true, 1]);
    else assert.deepEqual([/met an unknown error/.test(thrown.message), sent.length], [true, 4]);
  }
});

test('run gives any value that is no response, and paces it', async (t) => {
  const time = virtualTime(t);
  const client = createClient({ perHost: { requestsPerSecond: 1 } });
  const values = [undefined, null, 0, 'text', { status: 'done', url: 'http://other.test/' }, [1]];
  const given = await time.finish(Promise.all(values.map((value) => client.run(url, () => value))));
  assert.ok(given.every((value, index) => value === values[index]));
  assert.deepEqual(
    [time.elapsed(), Object.keys(client.stats().hosts), client.stats().results],
    [5000, ['http://parts.test'], 6],
  );
});

test("run ends as retryGet does, and takes a call's options", async (t) => {
  const time = virtualTime(t);
  const [busy, error] = [() => ({ status: () => 503, headers: () => ({}) }), new Error('net::ERR_FAILED')];
  const run = (fetchOnce, options) => time.finish(createClient().run(url, fetchOnce, options));
  const spent = await failureOf(run(busy, { attempts: 2, id: 'part' }));
  assert.ok(spent instanceof RetryError);
  assert.deepEqual([spent.outcome.attempts, spent.outcome.status, spent.outcome.id], [2, 503, 'part']);
  assert.equal((await run(busy, { returnLastResponse: true })).status(), 503);
  assert.equal((await run(() => ({ statusCode: 404 }))).statusCode, 404);
  assert.equal(await failureOf(run(() => Promise.reject(error))), error);
  assert.equal((await failureOf(run(never, { budgetMs: 500 }))).name, 'TimeoutError');
  assert.match((await failureOf(run('get'))).message, /fetchOnce must be a function/);
  assert.match((await failureOf(run(busy, { retries: 2 }))).message, /retries/);
});

test('run shares a pause with fetch, both ways', async (t) => {
  const time = virtualTime(t);
  const { fetch, sent } = transport((_url, index) => (index % 3 === 0 ? [429, { 'retry-after': '10' }] : 200));
  const client = createClient({ fetch });
  const calls = [() => client.run(url, () => fetch(url)), () => client.fetch(url)];
  for (const [first, second] of [calls, calls.toReversed()]) {
    await time.finish(Promise.all([first(), after(100).then(second)]));
    const [refused, ...later] = sent.slice(-3);
    assert.ok(later.every(({ at }) => at >= refused.at + 10_000));
  }
});

test('waitHint reads the failures that got and axios throw', async (t) => {
  for (const get of [(url) => got(url, { retry: { limit: 0 } }), (url) => axios.get(url)]) {
    const server = await serve(t, play([400, { 'content-type': 'application/json' }, '{"wait":200}'], 200));
    const waitHint = ({ status, headers, body }) => (status === 400 && headers.has('date') ? JSON.parse(body).wait : 0);
    await createClient().run(server.url, () => get(server.url), { waitHint });
    assert.ok(server.requests[1].at - server.requests[0].at >= 200);
  }
});

test('hostKey sees a body that is a string', async () => {
  const bodies = [];
  const client = createClient({
    fetch: transport(() => 200, 0).fetch,
    hostKey: ({ body }) => String(bodies.push(body)),
  });
  for (const body of ['{}', new Uint8Array(1), undefined]) await client.fetch(url, { method: 'POST', body });
  assert.deepEqual(bodies, ['{}', undefined, undefined]);
});
