// publicOnly. Only loopback is ever connected to: other addresses are refused first, or are given to a proxy on loopback.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient } from 'forbear';
import { forbear } from '../cli/command.js';
import { play, serve } from '../support/server.js';
import { open } from './transport.js';

test('a call to a loopback address, by any spelling or name, ends unsent', async (t) => {
  const { port, requests } = await serve(t, play(200));
  const lookup = (_name, _options, callback) => callback(null, '127.0.0.1', 4);
  const { fetch, client } = open(t, { publicOnly: true, lookup });
  for (const caller of [client, createClient({ fetch, robots: true, userAgent: 'bot' })]) {
    for (const host of ['127.0.0.1', '0x7f.1', '2130706433', '[::1]', '[::ffff:127.0.0.1]', 'localhost', 'a.test']) {
      const { error, outcome } = await caller.request(`http://${host}:${port}/`, { method: 'POST' });
      assert.deepEqual(
        [outcome.reason, outcome.attempts, error.cause.code],
        ['not-retryable', 0, 'ERR_NOT_PUBLIC'],
        host,
      );
      assert.match(error.message, /publicOnly/);
    }
  }
  for (const [form, expected] of [
    [[`127.0.0.1:${port}`], 7],
    [['collect', '-'], 1],
  ]) {
    const { code, stderr } = await forbear([...form, '--public-only'], { input: `http://127.0.0.1:${port}/` });
    assert.equal(code, expected);
    assert.match(stderr, /not sent, because --public-only refuses its address/);
  }
  assert.equal(requests.length, 0);
});

test('behind a proxy, each range is judged in the URL, after a redirect too', async (t) => {
  const proxy = await serve(t, ({ url }, response) =>
    response.writeHead(url.endsWith('/in') ? 302 : 200, { location: 'http://10.0.0.1/' }).end(),
  );
  const { fetch, client } = open(t, { publicOnly: true, proxy: proxy.url });
  const special = `0.0.0.0 10.0.0.1 100.64.0.1 169.254.0.1 172.16.0.1 192.0.2.1 192.168.0.1 198.18.0.1 224.0.0.1 240.0.0.1
    255.255.255.255 [::] [::a00:1] [::ffff:a00:1] [64:ff9b::a00:1] [2001:db8::1] [2002:a00:1::] [fc00::1] [fe80::1] [fec0::1]
    [ff02::1] a.localhost`;
  for (const host of special.split(/\s+/))
    await assert.rejects(fetch(`http://${host}/`), { code: 'ERR_NOT_PUBLIC' }, host);
  assert.equal(proxy.requests.length, 0);
  for (const host of ['11.0.0.1', '172.32.0.1', '[2a00::1]', 'a.test'])
    assert.ok((await fetch(`http://${host}/`)).ok, host);
  const { error, outcome } = await client.request('http://a.test/in');
  assert.deepEqual([outcome.reason, error.cause.code, proxy.requests.length], ['not-retryable', 'ERR_NOT_PUBLIC', 5]);
});

test('shouldRetry cannot have a refused address tried again', async (t) => {
  const [{ url }, { fetch }] = [await serve(t, play(200)), open(t, { publicOnly: true })];
  const { outcome } = await createClient({ fetch, shouldRetry: () => true }).request(url);
  assert.deepEqual([outcome.reason, outcome.attempts, outcome.waitedMs], ['not-retryable', 0, 0]);
});
