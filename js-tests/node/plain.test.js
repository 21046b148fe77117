// A client reads nodeTransport's replies without building a Response for them, unless somebody else may see it.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient } from 'forbear';
import { serve } from '../support/server.js';
import { open } from './transport.js';

const backoff = { baseMs: 1, capMs: 1 };

test("a read function gets a real Response, with every header as fetch's has it", async (t) => {
  const headers = ['Set-Cookie', 'a=1', 'Set-Cookie', 'b=2', 'X-Part', 'bolt ', 'x-part', 'nut'];
  const { url } = await serve(t, (request, response) =>
    response.writeHead(request.url === '/empty' ? 204 : 200, headers).end(),
  );
  const read = (response) => [
    response instanceof Response,
    response.headers.getSetCookie(),
    response.headers.get('x-part'),
  ];
  for (const path of ['/', '/empty']) {
    const { value } = await open(t).client.request(new URL(path, url), { read });
    assert.deepEqual(value, [true, ['a=1', 'b=2'], 'bolt, nut']);
  }
});

test('hooks that are shown the response get a real one', async (t) => {
  const { url } = await serve(t, (_, response) => response.writeHead(404).end('gone'));
  for (const hook of ['shouldRetry', 'requestsPerAttempt']) {
    const seen = [];
    const see = (given) => void seen.push((given.response ?? given) instanceof Response);
    await open(t).client.request(url, { retry: { [hook]: see } });
    assert.deepEqual(seen, [true], hook);
  }
});

test('a wrapper of the transport is never bypassed, even if it passes its properties on', async (t) => {
  const { url } = await serve(t, (_, response) => response.end('bolt'));
  const { fetch } = open(t);
  let calls = 0;
  const counted = (...parts) => ++calls && fetch(...parts);
  for (const wrapper of [
    new Proxy(fetch, { apply: (_, __, parts) => counted(...parts) }),
    Object.assign(counted, fetch),
  ]) {
    assert.equal((await createClient({ fetch: wrapper, backoff }).request(url)).value, 'bolt');
  }
  assert.equal(calls, 2);
});

test("the transport's default headers do not stick to the call", async (t) => {
  const { url, requests } = await serve(t, (_, response) => response.writeHead(503).end());
  const names = [];
  const retry = { attempts: 2, beforeAttempt: ({ headers }) => names.push([...headers.keys()]) };
  await open(t).client.request(url, { headers: { 'x-part': 'bolt' }, retry });
  assert.deepEqual(names, [['x-part'], ['x-part']]);
  assert.equal(requests.length, 2);
});

test('a body that came with its headers is read and limited as one that came later', async (t) => {
  const bodies = { '/json': '{"sku":"é"}', '/html': '<p>', '/latin': Buffer.from([0xe9]) };
  for (const lateMs of [undefined, 20]) {
    const { url } = await serve(t, (request, response) => {
      const body = bodies[request.url];
      const charset = request.url === '/latin' ? 'latin1' : 'utf-8';
      response.writeHead(200, { 'content-type': `text/plain; charset=${charset}` });
      if (!lateMs) return response.end(body);
      response.flushHeaders();
      setTimeout(() => response.end(body), lateMs);
    });
    const { client } = open(t);
    const read = async (path, init) => {
      const { value, error } = await client.request(new URL(path, url), init);
      return error?.message ?? value;
    };
    assert.deepEqual(await read('/json', { read: 'json', maxBodyBytes: 12 }), { sku: 'é' });
    assert.equal(await read('/json', { maxBodyBytes: 11 }), 'the body is larger than maxBodyBytes');
    assert.equal(await read('/html', { read: 'json' }), 'the body is not valid JSON');
    assert.deepEqual(await read('/html', { read: 'bytes' }), Uint8Array.of(60, 112, 62));
    assert.equal(await read('/latin'), 'é');
  }
});
