// nodeTransport as a fetch, and saveTo.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { createClient } from 'forbear';
import { nodeTransport, saveTo } from 'forbear/node';
import { runScript, temporaryFolder } from '../support/programs.js';
import { freePort, play, serve } from '../support/server.js';
import { closed, open } from './transport.js';

test("every kind of body is sent as Node's own fetch sends it", async (t) => {
  const { url, requests } = await serve(t, play(200));
  const form = new FormData();
  form.append('part', new File(['bolt'], 'a.txt', { type: 'text/plain' }));
  const bodies = [
    () => 'é',
    () => '',
    () => new URLSearchParams({ a: 'b c' }),
    () => new Uint16Array([1, 2, 3]).subarray(1),
    () => new Uint8Array([1, 2]).buffer,
    () => new Blob(['bolt'], { type: 'text/csv' }),
    () => form,
    () => new Blob(['streamed']).stream(),
    async function* () {
      yield Buffer.from('generated');
    },
  ];
  for (const body of bodies) {
    for (const send of [fetch, open(t).fetch]) await send(url, { method: 'post', body: body(), duplex: 'half' });
    const [expected, got] = requests.splice(0).map(({ method, headers, body }) => {
      const boundary = headers['content-type']?.split('boundary=')[1] ?? 'none';
      const seen = [method, headers['content-type'], headers['content-length'] === String(body.length), String(body)];
      return seen.join().replaceAll(boundary, '');
    });
    assert.equal(got, expected, String(body));
  }
  await open(t).fetch(new Request(url, { method: 'PUT', body: 'own', headers: { a: '1' } }));
  assert.deepEqual([requests[0].method, requests[0].headers.a, String(requests[0].body)], ['PUT', '1', 'own']);
});

test("redirects go as in Node's own fetch", async (t) => {
  const answer = ({ url }, response) => {
    const { pathname, searchParams } = new URL(url, 'http://server');
    response.writeHead(Number(pathname.slice(1)), searchParams.has('to') ? { location: searchParams.get('to') } : {});
    response.end();
  };
  const [home, away] = [await serve(t, answer), await serve(t, answer)];
  const headers = { authorization: 'a', cookie: 'c', 'x-kept': 'k' };
  const { fetch: transport } = open(t);
  for (const status of [300, 301, 302, 303, 307, 308]) {
    for (const [method, query, redirect] of [
      ['POST', '?to=/200', 'follow'],
      ['PUT', `?to=${away.url}/200%23part`, undefined],
      ['POST', '', 'follow'],
      ['POST', '?to=/200', 'manual'],
      ['POST', '?to=/200', 'error'],
    ]) {
      const seen = [];
      for (const send of [fetch, transport]) {
        const got = await send(`${home.url}/${status}${query}`, { method, headers, body: 'b', redirect }).catch(
          () => ({}),
        );
        const sent = [...home.requests.splice(0), ...away.requests.splice(0)].map(({ method, body, headers }) =>
          [method, body, headers.authorization, headers.cookie, headers['x-kept'], headers['content-type']].join(),
        );
        seen.push([got.status, got.url, got.redirected, sent]);
      }
      assert.deepEqual(seen[1], seen[0], `${status} ${method} ${redirect}`);
    }
  }
});

test('a redirect that cannot be followed is final, and a POST that was redirected is not repeated', async (t) => {
  const { client } = open(t);
  for (const [location, init, code, reason, count] of [
    ['/', {}, 'ERR_TOO_MANY_REDIRECTS', 'not-retryable', 21],
    ['/', { redirect: 'error' }, 'ERR_UNEXPECTED_REDIRECT', 'not-retryable', 1],
    ['file:///a', {}, 'ERR_UNSUPPORTED_PROTOCOL', 'not-retryable', 1],
    [`http://127.0.0.1:${await freePort()}/`, { method: 'POST' }, 'ECONNREFUSED', 'not-repeatable', 1],
  ]) {
    const { url, requests } = await serve(t, play([302, { location }]));
    const { error, outcome } = await client.request(url, init);
    assert.deepEqual([error.cause.code, outcome.reason, requests.length], [code, reason, count]);
  }
});

test('a failure has its code where fetch has it, and a POST that the transport itself redirected is not repeated', async (t) => {
  const [{ fetch }, port] = [open(t), await freePort()];
  const isRefused = ({ code, port: named, cause }) => code === 'ECONNREFUSED' && named === port && cause.code === code;
  await assert.rejects(fetch(`http://127.0.0.1:${port}/`), isRefused);
  const { url, requests } = await serve(t, play([303, { location: 'http://missing.test/' }]));
  const lookup = (_name, _options, callback) => callback(Object.assign(new Error(), { code: 'ENOTFOUND' }));
  const inner = open(t, { lookup }).fetch;
  const client = createClient({ fetch: (target, init) => inner(target, { ...init, redirect: 'follow' }) });
  const { error, outcome } = await client.request(url, { method: 'POST' });
  assert.deepEqual([error.cause.code, outcome.reason, requests.length], ['ENOTFOUND', 'not-repeatable', 1]);
});

test('a body that nobody can read any more gives up its connection', async (t) => {
  const { url, requests } = await serve(t, ({ url }, response) =>
    url === '/closed' ? response.end(String(requests[0].socket.destroyed)) : response.write('half'),
  );
  const { stdout } = await runScript(`
    import { setTimeout as sleep } from 'node:timers/promises';
    import { setFlagsFromString } from 'node:v8';
    import { runInNewContext } from 'node:vm';
    import { createClient } from 'forbear';
    import { nodeTransport } from 'forbear/node';
    setFlagsFromString('--expose-gc');
    const client = createClient({ fetch: nodeTransport({ proxy: '' }) });
    await client.fetch('${url}').then(() => {});
    while ((await client.request('${url}/closed')).value === 'false') await sleep(10, runInNewContext('gc')());
    console.log('closed');`);
  assert.equal(stdout, 'closed\n');
});

test('a jar gives each request its own cookies, beneath redirects', async (t) => {
  const { url, requests } = await serve(t, play([302, { location: '/b', 'set-cookie': ['bad', 'a=1'] }], 200));
  const kept = [];
  const cookieJar = {
    getCookieString: async (url) => kept.map((cookie) => `${cookie}${new URL(url).pathname}`).join('; '),
    setCookie: async (cookie) => (cookie === 'bad' ? Promise.reject(new Error()) : kept.push(cookie)),
  };
  await open(t, { cookieJar }).fetch(url, { headers: { cookie: 'own=1' } });
  assert.deepEqual(
    requests.map(({ headers }) => headers.cookie),
    ['own=1', 'a=1/b; own=1'],
  );
});

test('an abort or a cancel ends a request at any stage, and frees its connection', async (t) => {
  const reason = new Error('enough');
  const [early, late] = [new AbortController(), new AbortController()];
  const { url, requests } = await serve(t, ({ url }, response) =>
    url === '/head' ? early.abort(reason) : response.write('half'),
  );
  const { fetch } = open(t);
  await assert.rejects(fetch(url, { signal: AbortSignal.abort(reason) }), (error) => error === reason);
  await assert.rejects(fetch(`${url}/head`, { signal: early.signal }), (error) => error === reason);
  const text = (await fetch(url, { signal: late.signal })).text();
  late.abort(reason);
  await assert.rejects(text, (error) => error === reason);
  await (await fetch(url)).body.cancel();
  assert.equal(requests.length, 3);
  for (const { socket } of requests) await closed(socket);
});

test('close ends what is in flight and refuses more, and a process ends without it', async (t) => {
  const { url, requests } = await serve(t, ({ url }, response) => response[url === '/' ? 'end' : 'write']('part'));
  const { fetch, client } = open(t);
  const endless = await fetch(`${url}/endless`);
  await (await fetch(url)).text();
  await fetch.close();
  await assert.rejects(endless.text(), { code: 'ERR_TRANSPORT_CLOSED' });
  for (const { socket } of requests) await closed(socket);
  const { outcome } = await client.request(url);
  assert.deepEqual([outcome.reason, outcome.attempts, requests.length], ['not-retryable', 1, 2]);

  const { stdout } = await runScript(`
    import { nodeTransport } from 'forbear/node';
    console.log(await (await nodeTransport({ proxy: '' })('${url}')).text());
    setTimeout(() => console.log('held'), 2000).unref();`);
  assert.equal(stdout, 'part\n');
});

test('a mistake is named, and no value is quoted', async (t) => {
  for (const [options, name, message] of [
    [{ proxi: '' }, 'TypeError', /^proxi is not an option/],
    [
      { proxy: 'socks5://me:secret@a' },
      'TypeError',
      /^proxy names a socks5:\/\/ proxy; only http and https are supported$/,
    ],
    [{ ca: 'cert.pem' }, 'TypeError', /^ca must be the text of PEM/],
    [{ connectTimeoutMs: Number.NaN }, 'RangeError', /^connectTimeoutMs/],
    [{ cookieJar: {} }, 'TypeError', /^cookieJar/],
  ]) {
    assert.throws(() => nodeTransport(options), { name, message });
  }
  const { url, requests } = await serve(t, play(200));
  for (const [init, code] of [
    [{ headers: { a: 'secret\nb' } }, 'ERR_HTTP_INVALID_HEADER'],
    [{ integrity: 'sha256-secret' }, 'ERR_INVALID_ARG_VALUE'],
    [{ method: 'no method' }, 'UND_ERR_INVALID_ARG'],
  ]) {
    await assert.rejects(open(t).fetch(url, init), (error) => error.code === code && !/secret/.test(error.message));
  }
  assert.equal(requests.length, 0);
});

test('saveTo replaces a file whole or not at all', async (t) => {
  const { url } = await serve(t, ({ url, socket }, response) =>
    url === '/cut'
      ? socket.end('HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf')
      : response.writeHead(Number(url.slice(1))).end('new'),
  );
  const folder = temporaryFolder(t);
  const path = join(folder, 'out');
  fs.writeFileSync(path, 'old', { mode: 0o600 });
  const { client } = open(t);
  const save = (page, to = path) => client.request(url + page, { read: saveTo(to), acceptStatuses: [304] });
  const state = () => [fs.readdirSync(folder), fs.readFileSync(path, 'utf8'), fs.statSync(path).mode & 0o777];

  assert.deepEqual([(await save('/cut')).outcome.attempts, (await save('/304')).ok], [4, true]);
  assert.equal((await save('/200', join(folder, 'missing', 'out'))).error.code, 'ENOENT');
  assert.match((await save('/200', folder)).error.message, /not a plain file/);
  assert.deepEqual(state(), [['out'], 'old', 0o600]);
  assert.equal((await save('/200', pathToFileURL(path))).value, path);
  assert.deepEqual(state(), [['out'], 'new', 0o600]);
  assert.throws(() => saveTo(''), TypeError);
});
