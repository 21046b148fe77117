import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { test } from 'node:test';
import { createClient } from 'forbear';
import { Request as NodeFetchRequest } from 'node-fetch';
import { Request as UndiciRequest } from 'undici';
import { freePort, play, serve } from '../support/server.js';
import { failureOf } from '../support/virtual.js';

const client = () => createClient({ backoff: { baseMs: 1 } });

test('a PUT sends identical bytes on each attempt, whatever its body', async (t) => {
  const { url, requests } = await serve(t, (_request, response, index) =>
    response.writeHead(index % 2 ? 200 : 503).end(),
  );
  const form = new FormData();
  form.set('file', new Blob(['part']), 'part.txt');
  const [bytes, params] = [Buffer.from('part'), new URLSearchParams({ a: 'part' })];
  const calls = [
    ...['part', bytes, new TextEncoder().encode('part').buffer, new Blob(['part'], { type: 'a/b' }), params, form].map(
      (body) => [url, { method: 'PUT', body }],
    ),
    [new Request(url, { method: 'PUT', body: form })],
  ];
  for (const [input, init] of calls) {
    const call = client().fetch(input, init);
    if (init?.body === bytes) bytes.fill(0);
    if (init?.body === params) params.set('a', 'changed');
    await call;
    const [first, second] = requests
      .splice(0)
      .map(({ body, headers }) => ({ body: String(body), type: headers['content-type'] }));
    assert.deepEqual(second, first);
    assert.match(first.body, /part/);
    if (first.type?.startsWith('multipart')) {
      const parsed = await new Response(first.body, { headers: { 'content-type': first.type } }).formData();
      assert.equal(await parsed.get('file').text(), 'part');
    }
  }
});

test('a stream is sent once', async (t) => {
  const { url, requests } = await serve(t, play(503));
  for (const body of [new Blob(['part']).stream(), Readable.from([Buffer.from('part')])]) {
    const { outcome } = await client().request(url, { method: 'PUT', body, retry: { repeatable: true } });
    assert.deepEqual([outcome.reason, outcome.nextEligibleAt], ['not-repeatable', null]);
  }
  assert.deepEqual(
    requests.map(({ body }) => String(body)),
    ['part', 'part'],
  );
});

/** Commits an order and then resets the socket. A repeated key gets a 409 once, and then the order. */
async function shop(t) {
  const orders = [];
  const server = await serve(t, ({ headers, socket }, response, index) => {
    const key = headers['idempotency-key'];
    if (key && orders.includes(key)) return response.writeHead(index === 1 ? 409 : 201).end();
    orders.push(key);
    socket.resetAndDestroy();
  });
  return { ...server, orders };
}

test('a POST that the server may have committed is sent once', async (t) => {
  const { url, orders } = await shop(t);
  const error = await failureOf(
    client().fetch(url, { method: 'POST', body: 'order', retry: { shouldRetry: () => true } }),
  );
  assert.deepEqual([error.reason, error.outcome.nextEligibleAt, orders.length], ['not-repeatable', null, 1]);
});

test('with an idempotency key it is repeated, and makes one order', async (t) => {
  for (const [init, key] of [
    [{ retry: { idempotencyKey: true } }, /^[0-9a-f-]{36}$/],
    [{ headers: { 'Idempotency-Key': 'own' } }, /^own$/],
  ]) {
    const { url, orders, requests } = await shop(t);
    const response = await client().fetch(url, { method: 'POST', body: 'order', ...init });
    assert.deepEqual([response.status, requests.length, orders.length], [201, 3, 1]);
    assert.match(orders[0], key);
  }
});

test('a POST is repeated when nothing was sent, but not when a redirect led to the refusal', async (t) => {
  const closed = `http://127.0.0.1:${await freePort()}`;
  assert.equal((await client().request(closed, { method: 'POST' })).outcome.attempts, 4);
  const { url, requests } = await serve(t, play([303, { location: closed }]));
  assert.equal((await client().request(url, { method: 'POST' })).outcome.reason, 'not-repeatable');
  assert.equal(requests.length, 1);
});

test('repeatable overrides the rule both ways', async (t) => {
  const { url, requests } = await serve(t, play(503));
  for (const [method, repeatable, attempts] of [
    ['POST', undefined, 1],
    ['POST', true, 4],
    ['DELETE', false, 1],
  ]) {
    assert.equal((await client().fetch(url, { method, retry: { repeatable } })).status, 503);
    assert.equal(requests.splice(0).length, attempts);
  }
});

test('a Request given as the init keeps its body', async (t) => {
  const { url, requests } = await serve(t, play([302, { location: '/moved' }]));
  const response = await client().fetch(url, new Request(url, { method: 'PUT', body: 'part', redirect: 'manual' }));
  assert.deepEqual([response.status, requests.map(({ body }) => String(body))], [302, ['part']]);
});

test('a refusal from another address on the same port means that the POST was sent', async () => {
  const cause = Object.assign(new Error('connect'), { code: 'ECONNREFUSED', address: '127.0.0.2', port: 80 });
  const fetch = () => Promise.reject(new TypeError('fetch failed', { cause }));
  const { outcome } = await createClient({ fetch }).request('http://127.0.0.1/', { method: 'POST' });
  assert.deepEqual([outcome.reason, outcome.attempts], ['not-repeatable', 1]);
});

test('a generated key is the same in each run with a journal; without one, a later try is not safe', async (t) => {
  const { url, requests } = await serve(t, play(503));
  const items = [{ id: 'a', body: 'x' }, { id: 'b', body: 'x' }, { body: 'y' }].map((item) => ({
    url,
    method: 'POST',
    ...item,
  }));
  const run = async (journal) => {
    const eligible = [];
    for await (const { outcome } of client().collect(items, {
      journal,
      retry: { idempotencyKey: true, attempts: 1 },
    })) {
      eligible.push(outcome.nextEligibleAt !== null);
    }
    return {
      eligible,
      keys: requests
        .splice(0)
        .map(({ headers }) => headers['idempotency-key'])
        .sort(),
    };
  };
  const journal = new Map();
  const first = await run(journal);
  for (const outcome of journal.values()) outcome.nextEligibleAt = 0;
  assert.deepEqual(await run(journal), first);
  assert.deepEqual([new Set(first.keys).size, first.eligible], [3, [true, true, true]]);
  assert.match(first.keys[0], /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-8[0-9a-f]{3}-[0-9a-f]{12}$/);
  assert.deepEqual((await run()).eligible, [false, false, false]);
});

test('a form of another implementation is sent as a form', async (t) => {
  const { url, requests } = await serve(t, play(200));
  const file = { name: 'a.txt', type: 'text/plain', size: 4, arrayBuffer: async () => Buffer.from('part') };
  const form = new Map([
    ['sku', 'A-100'],
    ['sheet', file],
  ]);
  await client().fetch(url, {
    method: 'POST',
    body: Object.defineProperty(form, Symbol.toStringTag, { value: 'FormData' }),
  });
  const sent = await new Response(requests[0].body, { headers: requests[0].headers }).formData();
  assert.deepEqual(
    [sent.get('sku'), sent.get('sheet').name, await sent.get('sheet').text()],
    ['A-100', 'a.txt', 'part'],
  );
});

test('an object that turns into a URL is fetched, and no other', async (t) => {
  const { url } = await serve(t, play(200));
  assert.equal((await client().fetch({ toString: () => url })).status, 200);
  globalThis.location = { href: url };
  t.after(() => delete globalThis.location);
  for (const input of [[url, url], {}]) assert.equal((await client().request(input)).outcome.attempts, 0);
});

test("a collected Request of any class keeps its method, headers and body over the run's", async (t) => {
  const { url, requests } = await serve(t, play(200));
  for (const Class of [Request, UndiciRequest, NodeFetchRequest]) {
    const item = new Class(url, { method: 'PUT', body: 'own', headers: { authorization: 'own' } });
    await client()
      .collect([item], { method: 'POST', body: 'shared', headers: { shared: '1' } })
      .next();
    const { method, body, headers } = requests.pop();
    assert.deepEqual([method, String(body), headers.authorization, headers.shared], ['PUT', 'own', 'own', '1']);
  }
  await client()
    .collect([new Request(url)], { method: 'HEAD' })
    .next();
  assert.equal(requests.pop().method, 'HEAD');
});

test("a collected Request gets the run's body only if it has the run's method and no body", async () => {
  const withoutBodyField = Object.defineProperty(
    new Request('http://a.test/', { method: 'POST', body: 'own' }),
    'body',
    { value: undefined },
  );
  for (const [item, sent] of [
    [new Request('http://a.test/', { method: 'POST' }), ['POST', 'shared']],
    [new Request('http://a.test/', { method: 'HEAD' }), ['HEAD', '']],
    [withoutBodyField, ['POST', 'own']],
  ]) {
    const fetch = async (_url, { method, body }) => Response.json([method, await new Response(body).text()]);
    const { value } = await createClient({ fetch })
      .collect([item], { method: 'POST', body: 'shared', read: 'json' })
      .next();
    assert.deepEqual(value.value, sent);
  }
});
