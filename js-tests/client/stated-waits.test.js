// Waits that are stated in a body, or that only `waitHint` can read.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient } from 'forbear';
import { nodeTransport } from 'forbear/node';
import { runScript } from '../support/programs.js';
import { play, serve } from '../support/server.js';
import { after, failureOf, transport, virtualTime } from '../support/virtual.js';

const url = 'http://parts.test/';
const retryInfo = (retryDelay) =>
  JSON.stringify({ error: { details: [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay }] } });
const secondary = '{"message":"You have exceeded a secondary rate limit."}';
const inMs = ({ headers }) => Number(headers.get('retry-after')) || undefined;
const slowly = (text, ms) =>
  new ReadableStream({
    async start(stream) {
      stream.enqueue(new TextEncoder().encode(await after(ms, text)));
      stream.close();
    },
  });

for (const [name, [first, waitMs, options]] of Object.entries({
  "Google's RetryInfo": [[429, {}, retryInfo('45s')], 45_000],
  "GitHub's secondary limit as a 403": [[403, { 'x-ratelimit-remaining': '4000' }, secondary], 60_000],
  "GitHub's secondary limit as a 429": [[429, {}, secondary], 60_000],
  'a header before the body': [[403, { 'retry-after': '3' }, secondary], 3000],
  'Retry-After beside 0 ms': [[429, { 'retry-after': '5', 'retry-after-ms': '0' }], 5000],
  'milliseconds in Retry-After': [[429, { 'retry-after': '1500' }], 1500, { waitHint: inMs }],
  'a 400 that waitHint knows': [
    [400, {}, '{"wait":7}'],
    7000,
    { waitHint: async (it) => JSON.parse(it.body).wait * 1e3 },
  ],
  'a waitHint that has no opinion': [[429, {}, retryInfo('9s')], 9000, { waitHint: () => undefined }],
})) {
  test(`${name} pauses the whole host`, async (t) => {
    const time = virtualTime(t);
    const { fetch, sent } = transport((_url, index) => (index === 0 ? first : 200));
    const client = createClient({ fetch, ...options });
    const later = after(100).then(() => client.fetch(`${url}other`));
    const responses = await time.finish(Promise.all([client.fetch(url), later]));
    assert.deepEqual([responses.map(({ status }) => status), sent.length], [[200, 200], 3]);
    for (const { at } of sent.slice(1)) assert.ok(at >= waitMs && at < waitMs * 1.02 + 500, `${at} ms`);
  });
}

test('nothing is sent while the body of a refusal is on its way', async (t) => {
  const time = virtualTime(t);
  const { fetch, sent } = transport((_url, index) => (index === 0 ? [429, {}, slowly(retryInfo('5s'), 500)] : 200));
  const client = createClient({ fetch });
  await time.finish(Promise.all([client.fetch(url), after(100).then(() => client.fetch(url))]));
  assert.ok(sent[1].at >= 5500, `${sent[1].at} ms`);
});

test("a header's wait holds while a slow waitHint thinks", async (t) => {
  const time = virtualTime(t);
  const { fetch, sent } = transport((_url, index) => (index === 0 ? [503, { 'retry-after': '9' }] : 200));
  const client = createClient({ fetch, waitHint: () => after(3000) });
  await time.finish(Promise.all([client.fetch(url), after(100).then(() => client.fetch(url))]));
  assert.ok(sent[1].at >= 9000, `${sent[1].at} ms`);
});

test('a refusal whose body is slow holds the host, though a later one has been read', async (t) => {
  const time = virtualTime(t);
  const first = [() => [429, {}, slowly(retryInfo('5s'), 500)], () => [403, {}, 'no']];
  const { fetch, sent } = transport((_url, index) => first[index]?.() ?? 200);
  const client = createClient({ fetch });
  await time.finish(Promise.all([client.fetch(url), client.fetch(url), after(100).then(() => client.fetch(url))]));
  assert.ok(sent[2].at >= 5500, `${sent[2].at} ms`);
});

test('a body is looked at for a second, and only where it could hold a wait', async (t) => {
  const time = virtualTime(t);
  for (const [status, expectedMs] of [
    [403, 1000],
    [404, 0],
  ]) {
    const [began, { fetch }] = [time.elapsed(), transport(() => [status, {}, slowly('late', 5000)], 0)];
    const response = await time.finish(createClient({ fetch }).fetch(url));
    assert.deepEqual([time.elapsed() - began, await time.finish(response.text())], [expectedMs, 'late']);
  }
});

test('waitHint sees 8 KB of a failure, and the caller all of it', async (t) => {
  const body = 'x'.repeat(300_000);
  const server = await serve(t, play([404, { 'x-part': '7' }, body]));
  const fetch = nodeTransport();
  t.after(() => fetch.close());
  for (const options of [{}, { fetch }]) {
    const seen = [];
    const waitHint = (it) => void seen.push([it.status, it.headers.get('x-part'), it.body.length]);
    const client = createClient(options);
    assert.equal(await (await client.fetch(server.url, { retry: { waitHint } })).text(), body);
    assert.equal((await client.request(server.url, { retry: { waitHint }, errorBodyBytes: 1e6 })).errorBody, body);
    assert.ok((await client.request(server.url, { retry: { waitHint }, acceptStatuses: [404] })).ok);
    assert.deepEqual(seen, Array(2).fill([404, '7', 8192]));
  }
});

test('a body that was looked at outlives a garbage collection', async (t) => {
  const server = await serve(t, play([403, {}, 'no']));
  const { stdout, stderr } = await runScript(`
    import { createClient } from 'forbear';
    const response = await createClient().fetch('${server.url}');
    for (let round = 0; round < 3; round++) await new Promise((resolve) => setTimeout(resolve, 10, gc()));
    console.log(await response.text());`);
  assert.equal(stdout, 'no\n', stderr);
});

test('waitHint cannot retry a challenge, and its fault ends the call but not the pause', async (t) => {
  const time = virtualTime(t);
  const challenged = transport(() => [403, { 'cf-mitigated': 'challenge' }]);
  const { outcome } = await time.finish(createClient({ fetch: challenged.fetch, waitHint: () => 5 }).request(url));
  assert.deepEqual([outcome.category, outcome.attempts], ['challenge', 1]);

  const client = createClient({ fetch: transport(() => [429, { 'retry-after': '9' }]).fetch, waitHint: () => '5' });
  assert.match((await time.finish(failureOf(client.fetch(url)))).message, /waitHint must return a number/);
  assert.ok(client.stats().hosts['http://parts.test'].pausedUntil > Date.now());
});
