// nodeTransport's lookups and its limit on sockets.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { test } from 'node:test';
import { createClient } from 'forbear';
import { nodeTransport } from 'forbear/node';
import { all } from '../sites/site.js';
import { play, serve } from '../support/server.js';
import { open } from './transport.js';

const LOOPBACK = [{ address: '127.0.0.1', family: 4 }];
const toLoopback = (_name, _options, callback) => callback(null, LOOPBACK);

test('requests for one name share a lookup, and its answer is kept', async (t) => {
  const { port } = await serve(t, play([200, { connection: 'close' }]));
  const names = [];
  const lookup = (name, _options, callback) => setTimeout(() => callback(null, '127.0.0.1', 4), names.push(name));
  const urls = Array.from({ length: 30 }, (_, index) => `http://parts.test:${port}/${index}`);
  const results = await all(open(t, { lookup }).client.collect(urls));
  assert.deepEqual([results.filter(({ ok }) => ok).length, names], [30, ['parts.test']]);
});

test('a lookup that is never answered takes no socket, and is asked again by a later request', async (t) => {
  const { port } = await serve(t, play(200));
  let silences = 0;
  const lookup = (name, ...rest) => (name === 'silent.test' ? silences++ : toLoopback(name, ...rest));
  const { fetch } = open(t, { lookup, maxSockets: 1, connectTimeoutMs: 300 });
  const timesOut = () => assert.rejects(fetch('http://silent.test/'), { code: 'UND_ERR_CONNECT_TIMEOUT' });
  const silent = [timesOut(), timesOut()];
  assert.equal((await fetch(`http://parts.test:${port}/`)).status, 200);
  await Promise.all(silent).then(timesOut);
  assert.equal(silences, 2);
});

test('kept answers are dropped when the resolver answers nothing, and not when one name is silent', async (t) => {
  const { port } = await serve(t, play([200, { connection: 'close' }]));
  const names = [];
  const lookup = (name, ...rest) => name === 'silent.test' || toLoopback(names.push(name), ...rest);
  const { fetch } = open(t, { lookup, connectTimeoutMs: 300 });
  const get = (name) => fetch(`http://${name}.test:${port}/`).catch(() => {});
  for (const together of [['a'], ['silent', 'b'], ['a'], ['silent'], ['a']]) await Promise.all(together.map(get));
  assert.deepEqual(names, ['a.test', 'b.test', 'a.test']);
});

test('a request that waits for a socket gets it although others failed on a shared handshake', async (t) => {
  const { url } = await serve(t, play(200));
  const mute = createServer((socket) => t.after(() => socket.destroy()));
  await once(mute.listen(0, '127.0.0.1'), 'listening');
  t.after(() => mute.close());
  const { fetch } = open(t, { lookup: toLoopback, maxSockets: 1, connectTimeoutMs: 300 });
  const muteUrl = `https://127.0.0.1:${mute.address().port}/`;
  const results = await Promise.allSettled(
    [url, muteUrl, muteUrl, url.replace('127.0.0.1', 'a.test')].map((it) => fetch(it)),
  );
  assert.deepEqual(
    results.map(({ value }) => value?.status),
    [200, undefined, undefined, 200],
  );
});

test('localhost is found without DNS', async (t) => {
  const { port } = await serve(t, play(200));
  assert.equal((await open(t).fetch(`http://localhost:${port}/`)).status, 200);
});

test('maxSockets holds for idle sockets too, and one host keeps its connections', async (t) => {
  for (const [hosts, mostConnections] of [
    [40, 200],
    [1, 3],
  ]) {
    let [inFlight, mostInFlight] = [0, 0];
    const { port, requests } = await serve(t, (_request, response) => {
      mostInFlight = Math.max(mostInFlight, ++inFlight);
      setTimeout(() => response.end(String(inFlight--)), 2);
    });
    const { fetch } = open(t, { lookup: toLoopback, maxSockets: 3 });
    const get = (_, index) => fetch(`http://host${index % hosts}.test:${port}/`).then((response) => response.text());
    await Promise.all(Array.from({ length: 200 }, get));
    const sockets = [...new Set(requests.map(({ socket }) => socket))];
    await new Promise((resolve) => setTimeout(resolve, 100));
    assert.ok(mostInFlight <= 3 && sockets.length <= mostConnections, `${mostInFlight}, ${sockets.length}`);
    assert.ok(sockets.filter((socket) => !socket.destroyed).length <= 3);
  }
});

test('a request that waits for a socket ends with its signal, or with the transport', async (t) => {
  const { url } = await serve(t, () => {});
  const { fetch } = open(t, { maxSockets: 1 });
  const closed = [fetch(url), fetch(url)].map((it) => assert.rejects(it, { code: 'ERR_TRANSPORT_CLOSED' }));
  await assert.rejects(fetch(url, { signal: AbortSignal.timeout(50) }), { name: 'TimeoutError' });
  await fetch.close();
  await Promise.all(closed);
});

test('maxSockets and lookup are checked', () => {
  for (const maxSockets of [0, 1.5, Number.NaN]) assert.throws(() => nodeTransport({ maxSockets }), RangeError);
  assert.throws(() => nodeTransport({ lookup: 'dns' }), /lookup must be a function/);
  assert.ok(createClient({ fetch: nodeTransport({ maxSockets: Infinity }) }));
});

test('a list of more hosts than the process has descriptors loses nothing', {
  skip: process.platform !== 'linux',
}, () => {
  const script = `
    import { spawn } from 'node:child_process';
    import { once } from 'node:events';
    import { createClient } from 'forbear';
    import { nodeTransport } from 'forbear/node';
    const serving = "require('http').createServer((_, it) => it.end()).listen(0, function () { console.log(this.address().port) })";
    const server = spawn(process.execPath, ['-e', serving]);
    const port = Number(await once(server.stdout, 'data'));
    const urls = Array.from({ length: 400 }, (_, index) => 'http://127.0.' + (index >> 7) + '.' + (1 + (index & 127)) + ':' + port);
    spawn('prlimit', ['--nofile=200', '--pid', process.pid]).on('close', async () => {
      for (const fetch of [nodeTransport({ proxy: '' }), undefined]) {
        let delivered = 0;
        for await (const { ok } of createClient({ fetch, attempts: 1 }).collect(urls)) delivered += ok;
        console.log(delivered);
        await fetch?.close();
      }
      server.kill();
    });`;
  const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script], {
    encoding: 'utf8',
    timeout: 120_000,
  });
  assert.equal(stdout, '400\n400\n', stderr);
});
