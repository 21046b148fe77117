import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { get } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { test } from 'node:test';
import axios from 'axios';
import { retryGet } from 'forbear';
import got from 'got';
import ky from 'ky';
import nodeFetch from 'node-fetch';
import { ProxyAgent, request } from 'undici';
import { findProgram, runScript } from '../support/programs.js';
import { freePort, play, serve } from '../support/server.js';
import { failureOf, recorder } from '../support/virtual.js';

const closed = (socket) => socket.destroyed || new Promise((resolve) => socket.on('close', resolve));

test('503, 429, 200 makes three requests with the right waits', async (t) => {
  const { url, requests } = await serve(t, play(503, [429, { 'retry-after': '1' }], [200, {}, 'part']));
  const log = recorder();
  const response = await retryGet((signal) => fetch(url, { signal }), { random: () => 0.5, onEvent: log.onEvent });
  assert.equal(await response.text(), 'part');
  assert.deepEqual(
    log.events.map(({ waitMs }) => waitMs),
    [125, 1000, undefined],
  );
  assert.equal(requests.length, 3);
  assert.ok(requests[1].at - requests[0].at >= 125 && requests[2].at - requests[1].at >= 1000);
});

const streaming = {
  fetch: (url, signal) => fetch(url, { signal }),
  undici: (url, signal) => request(url, { signal }),
  'node-fetch': (url, signal) => nodeFetch(url, { signal }),
  axios: (url, signal) => axios.get(url, { signal, proxy: false, responseType: 'stream' }),
  ky: (url, signal) => ky(url, { signal, retry: 0 }),
  'node:http': async (url, signal) => (await once(get(url, { signal }), 'response'))[0],
};

for (const [name, adapter] of Object.entries(streaming)) {
  test(`a discarded endless body closes its socket, with ${name}`, async (t) => {
    const { url, requests } = await serve(t, (_request, response, index) => {
      if (index > 0) return response.end();
      response.writeHead(503).write('endless');
    });
    await retryGet((signal) => adapter(url, signal), { random: () => 0, budgetMs: Infinity });
    await closed(requests[0].socket);
    assert.equal(requests.length, 2);
  });
}

const buffering = {
  got: (url, signal) => got(url, { signal, retry: { limit: 0 } }),
  'got without throwing': (url, signal) => got(url, { signal, retry: { limit: 0 }, throwHttpErrors: false }),
  'axios with a parsed body': (url, signal) => axios.get(url, { signal, proxy: false }),
};

for (const [name, adapter] of Object.entries({ ...streaming, ...buffering })) {
  test(`statuses, hints and refused connections are understood through ${name}`, async (t) => {
    const { url } = await serve(t, play([429, { 'Retry-After': '7' }], 502, [200, {}, 'ok'], 404));
    const [sleeps, log] = [[], recorder()];
    const options = { sleep: (ms) => sleeps.push(ms), random: () => 0.5, onEvent: log.onEvent };
    const attempt = async (target) => {
      await Promise.allSettled([retryGet((signal) => adapter(target, signal), options)]);
      const { reason, category, status, attempts } = log.outcome();
      return [reason, category, status, attempts];
    };
    assert.deepEqual(await attempt(url), ['ok', null, 200, 3]);
    assert.deepEqual(sleeps, [7000, 250]);
    assert.deepEqual(await attempt(url), ['not-retryable', 'not-found', 404, 1]);
    assert.deepEqual(await attempt(`http://127.0.0.1:${await freePort()}`), ['attempt-limit', 'network', null, 4]);
    assert.deepEqual(await attempt('gopher://127.0.0.1/'), ['not-retryable', 'bad-request', null, 1]);
  });
}

for (const [name, adapter] of Object.entries(buffering)) {
  test(`a 200 that breaks off inside ${name} is retried`, async (t) => {
    const { url, requests } = await serve(t, (request, response, index) => {
      if (index > 0) return response.end('whole');
      response.writeHead(200, { 'content-length': 100 }).write('part', () => request.socket.end());
    });
    await retryGet((signal) => adapter(url, signal), { random: () => 0 });
    assert.equal(requests.length, 2);
  });
}

test("the last attempt's error keeps its response readable", async (t) => {
  const { url } = await serve(t, play([503, {}, 'why']));
  const error = await failureOf(retryGet((signal) => streaming.ky(url, signal), { attempts: 2, random: () => 0 }));
  assert.equal(await error.response.text(), 'why');
});

test('a stalled 200 body ends at the deadline or the abort, also after a garbage collection', async (t) => {
  const { url } = await serve(t, (_request, response) => response.writeHead(200).write('start'));
  const { stdout, stderr } = await runScript(`
    import { retryGet } from 'forbear';
    await (await fetch('${url}')).body.cancel();
    const collector = setInterval(gc, 50);
    const read = async (options) => {
      const reader = (await retryGet((signal) => fetch('${url}', { signal }), options)).body.getReader();
      await reader.read();
      return reader.read().catch((error) => error.name);
    };
    const controller = new AbortController();
    setTimeout(() => controller.abort(), 2000);
    console.log(...(await Promise.all([read({ budgetMs: 2000 }), read({ signal: controller.signal, bodyTimeoutMs: Infinity })])));
    clearInterval(collector);`);
  assert.equal(stdout + stderr, 'TimeoutError AbortError\n');
});

async function costOf(adapter) {
  const log = recorder();
  await failureOf(retryGet(adapter, log));
  return [log.outcome().attempts, log.outcome().category];
}

const openssl = findProgram('openssl', 'apt-get install openssl');

test('a self-signed certificate costs one attempt', { skip: openssl.skip }, async (t) => {
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout - -subj /CN=localhost';
  const pem = execFileSync(openssl.path, args.split(' '), { stdio: 'pipe' });
  const { port } = await serve(t, play(200), (handler) => createTlsServer({ key: pem, cert: pem }, handler));
  for (const adapter of Object.values({ ...streaming, ...buffering }).filter(
    (adapter) => adapter !== streaming['node:http'],
  )) {
    assert.deepEqual(await costOf((signal) => adapter(`https://127.0.0.1:${port}`, signal)), [1, 'tls']);
  }
});

test('a redirect loop costs one attempt', async (t) => {
  const { url } = await serve(t, play([302, { location: '/' }]));
  for (const adapter of [streaming.fetch, streaming['node-fetch'], streaming.axios, buffering.got]) {
    assert.deepEqual(await costOf((signal) => adapter(url, signal)), [1, 'bad-request']);
  }
});

test("a proxy's 407 costs one attempt", async (t) => {
  const { url, server } = await serve(t, play(407));
  server.on('connect', (_request, socket) => socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n'));
  const dispatcher = new ProxyAgent(url);
  assert.deepEqual(await costOf((signal) => fetch('https://127.0.0.1/', { signal, dispatcher })), [1, 'proxy-auth']);
  assert.deepEqual(await costOf((signal) => fetch(url, { signal })), [1, 'proxy-auth']);
});
