// Where requests may go: beforeSend and sendHeadersTo.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient } from 'forbear';
import { all } from '../sites/site.js';
import { after, transport, virtualTime } from '../support/virtual.js';

const to = (location, status = 302) => [status, { location }];
const headers = { authorization: 'Bearer 1', 'x-api-key': 'k' };
const seenBy = ({ sent }) => sent.map(({ url, init }) => `${url} ${[...init.headers.keys()]}`);

test('beforeSend runs for robots.txt, each attempt, redirect and range, and its changes do not last', async (t) => {
  const [time, shown] = [virtualTime(t), []];
  const pull = (stream) => stream.error(new TypeError('terminated'));
  const cut = () =>
    new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(5)), pull }, { highWaterMark: 0 });
  const server = transport((url, _index, { headers }) => {
    if (url.endsWith('/robots.txt')) return 404;
    if (url.endsWith('/old')) return to('/new');
    if (!headers.has('range')) return [200, { etag: '"1"' }, cut()];
    return [206, { etag: '"1"', 'content-range': 'bytes 5-9/10' }, '56789'];
  });
  const client = createClient({
    fetch: server.fetch,
    robots: true,
    userAgent: 'bot',
    beforeAttempt: () => shown.push('attempt'),
    async beforeSend({ url, method, headers }) {
      await after(10);
      headers.append('x-signature', shown.push(`${method} ${new URL(url).pathname} ${headers.get('range')}`));
    },
  });
  assert.equal((await time.finish(client.request('http://a.test/old'))).value.length, 10);
  assert.deepEqual(shown, [
    'GET /robots.txt null',
    ...['attempt', 'GET /old null', 'GET /new null'],
    ...['attempt', 'GET /old bytes=5-', 'GET /new bytes=5-'],
  ]);
  assert.deepEqual(
    server.sent.map(({ init }) => init.headers.get('x-signature')),
    ['1', '3', '4', '6', '7'],
  );
});

test("every canary passes beforeSend, a host's and the machine's", async (t) => {
  const time = virtualTime(t);
  const unknownName = Object.assign(new Error(), { code: 'EAI_AGAIN' });
  for (const [fail, urlOf] of [
    [() => 500, (name, index) => `http://a.test/${name}${index}`],
    [() => Promise.reject(unknownName), (name, index) => `http://${name}${index}.test/`],
  ]) {
    const server = transport((url) => (/bad/.test(url) ? fail() : 200));
    const items = ['good', 'bad'].flatMap((name) => Array.from({ length: 20 }, (_, index) => urlOf(name, index)));
    const retry = { beforeSend: ({ url, headers }) => headers.append('x-for', url) };
    await time.finish(all(createClient({ fetch: server.fetch }).collect(items, { retry })));
    assert.ok(server.sent.filter(({ url }) => /good/.test(url)).length > 20, 'a canary was sent');
    assert.deepEqual(
      server.sent.filter(({ url, init }) => init.headers.get('x-for') !== url),
      [],
    );
  }
});

test('if beforeSend throws, nothing is sent and the call ends with that error', async (t) => {
  const [time, refusal] = [virtualTime(t), new Error('not there')];
  const beforeSend = ({ url }) => (url.includes('b.test') ? Promise.reject(refusal) : undefined);
  for (const robots of [false, true]) {
    const server = transport((url) => (url.endsWith('/robots.txt') ? 404 : to('http://b.test/')));
    const client = createClient({ fetch: server.fetch, beforeSend, robots, userAgent: 'bot' });
    const results = await time.finish(
      Promise.all(['a', 'b', 'b'].map((name) => client.request(`http://${name}.test/`))),
    );
    assert.deepEqual(
      results.map(({ error, outcome }) => [error, outcome.reason, outcome.attempts]),
      [1, 0, 0].map((attempts) => [refusal, 'not-retryable', attempts]),
    );
    await assert.rejects(time.finish(client.fetch('http://b.test/')), refusal);
    assert.ok(server.sent.every(({ url }) => url.includes('a.test')));
  }
});

test('a request does not leave in a pause that began while beforeSend ran', async (t) => {
  const [time, server] = [virtualTime(t), transport((_url, index) => (index ? 200 : [429, { 'retry-after': 5 }]))];
  const client = createClient({ fetch: server.fetch, beforeSend: ({ url }) => after(url.endsWith('slow') ? 100 : 0) });
  await time.finish(Promise.all(['fast', 'slow'].map((path) => client.request(`http://a.test/${path}`))));
  assert.ok(server.sent.slice(1).every(({ at }) => at >= 5000));
});

test("under sendHeadersTo, a redirect takes the headers only to a named origin or the call's own", async (t) => {
  const time = virtualTime(t);
  const hops = ['http://a.test/0', 'http://a.test/1', 'http://named.test/', 'http://b.test/', 'http://b.test/2'];
  const server = transport((_url, index) => (hops[index + 1] ? to(hops[index + 1], 307) : 200));
  const client = createClient({ fetch: server.fetch, userAgent: 'bot' });
  const init = { method: 'PUT', body: '{}', headers: { ...headers, 'content-type': 'application/json' } };
  await time.finish(client.fetch(hops[0], { ...init, retry: { sendHeadersTo: ['http://NAMED.test:80/'] } }));
  const [own, few] = ['authorization,content-type,user-agent,x-api-key', 'content-type,user-agent'];
  assert.deepEqual(
    seenBy(server),
    hops.map((url, index) => `${url} ${index < 3 ? own : few}`),
  );
});

test('an added item takes them only to a named or listed origin, and without the option the run warns once', async (t) => {
  const [time, warn] = [virtualTime(t), t.mock.method(console, 'warn', () => {})];
  const added = ['http://a.test/2', 'http://named.test/', 'http://b.test/', 'http://b.test/2'];
  const read = (_response, { add, item }) => add(added.filter((url) => url !== item));
  async function run(options, init) {
    const server = transport(() => 200);
    await time.finish(
      all(createClient({ fetch: server.fetch, ...options }).collect(['http://a.test/'], { read, ...init })),
    );
    return seenBy(server)
      .filter((line) => line.endsWith(' '))
      .sort();
  }
  const beforeAttempt = ({ headers }) => headers.set('x-fresh-token', 't');
  const bare = await run({ sendHeadersTo: ['http://named.test'], beforeAttempt }, { headers });
  assert.deepEqual(bare, ['http://b.test/ ', 'http://b.test/2 ']);
  await run({}, { headers: { accept: 'text/html' } });
  assert.equal(warn.mock.callCount(), 0);
  assert.deepEqual(await run({}, { headers }), []);
  assert.equal(warn.mock.callCount(), 1);
  assert.match(warn.mock.calls[0].arguments[0], /to http:\/\/named\.test, .*sendHeadersTo/);
});

test("the canary of an unlisted origin does not get beforeAttempt's headers", async (t) => {
  const server = transport((url) => (/b\.test\/[1-9]/.test(url) ? 500 : 200));
  const beforeAttempt = ({ headers }) => headers.set('authorization', 'Bearer 1');
  const read = (_response, { add }) => add(Array.from({ length: 12 }, (_, index) => `http://b.test/${index}`));
  const client = createClient({ fetch: server.fetch, sendHeadersTo: [], beforeAttempt });
  await virtualTime(t).finish(all(client.collect(['http://a.test/'], { read })));
  const canaries = seenBy(server).filter((line) => line.startsWith('http://b.test/0'));
  assert.deepEqual([canaries.length > 1, new Set(canaries)], [true, new Set(['http://b.test/0 '])]);
});

test('sendHeadersTo and beforeSend are checked', () => {
  for (const sendHeadersTo of ['https://a.test', ['a.test'], ['a.test:80'], [null]]) {
    assert.throws(() => createClient({ sendHeadersTo }), /^TypeError: sendHeadersTo must be an array of origins/);
  }
  assert.throws(() => createClient({ beforeSend: 1 }), /beforeSend must be a function/);
});

test('sendHeadersTo refuses a wildcard, which would match nothing', () => {
  assert.throws(
    () => createClient({ sendHeadersTo: ['https://*.a.test'] }),
    /sendHeadersTo must be an array of origins/,
  );
});
