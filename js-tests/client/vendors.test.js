// Whole jobs against models of the vendors' limiters.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient } from 'forbear';
import { after, START, transport, virtualTime } from '../support/virtual.js';

/** A fixed window. Each call counts a request if there is room, and gives the state. */
function window(limit, ms, offsetMs = 0) {
  let [index, used] = [-1, 0];
  return () => {
    const now = Math.floor((Date.now() - START + offsetMs) / ms);
    if (now !== index) [index, used] = [now, 0];
    const isOver = used === limit;
    if (!isOver) used++;
    return { isOver, used, left: limit - used, endsAt: START - offsetMs + (index + 1) * ms };
  };
}

// Each gives its ideal time for 100 calls, the windows, and the headers for their states.
for (const [name, [idealMs, windows, headersOf]] of Object.entries({
  Mistral: [
    180_000,
    [window(30, 60_000)],
    (it) => ({ 'x-ratelimit-limit-req-minute': 30, 'x-ratelimit-remaining-req-minute': it.left }),
  ],
  HubSpot: [
    33_000,
    [window(25, 10_000), window(10, 1000)],
    (interval, second) => ({
      'x-hubspot-ratelimit-max': 25,
      'x-hubspot-ratelimit-remaining': interval.left,
      'x-hubspot-ratelimit-interval-milliseconds': 10_000,
      'x-hubspot-ratelimit-secondly': 10,
      'x-hubspot-ratelimit-secondly-remaining': second.left,
    }),
  ],
  Strava: [
    1_800_000,
    [window(40, 900_000), window(1000, 864e5, 432e5)],
    (quarter, day) => ({ 'x-ratelimit-limit': '40,1000', 'x-ratelimit-usage': `${quarter.used},${day.used}` }),
  ],
  Crossref: [9000, [window(10, 1000, 300)], () => ({ 'x-rate-limit-limit': 10, 'x-rate-limit-interval': '1s' })],
  X: [
    864e5,
    [window(50, 864e5)],
    (it) => ({
      'x-rate-limit-remaining': 1_000_000,
      'x-user-limit-24hour-limit': 50,
      'x-user-limit-24hour-remaining': it.left,
      'x-user-limit-24hour-reset': it.endsAt / 1000,
    }),
  ],
})) {
  test(`${name}: 100 calls meet no refusal`, async (t) => {
    const time = virtualTime(t);
    const { fetch, sent } = transport(() => {
      const states = windows.map((count) => count());
      return [states.some((it) => it.isOver) ? 429 : 200, headersOf(...states)];
    }, 50);
    // A call that could wait for a whole day would ask once an hour whether the reset is true.
    const client = createClient({ fetch, budgetMs: 3_600_000 });
    const results = await time.finish(
      Promise.all(Array.from({ length: 100 }, () => client.request('http://api.test/'))),
    );
    const served = results.filter(({ ok }) => ok).length;
    assert.deepEqual([served, sent.length], name === 'X' ? [50, 50] : [100, 100]);
    assert.ok(time.elapsed() < 1.25 * idealMs, `${time.elapsed()} ms`);
  });
}

test('a stated concurrency holds from the first answer', async (t) => {
  const time = virtualTime(t);
  const server = transport(() => [200, { 'x-concurrency-limit': 3 }]);
  const client = createClient({ fetch: server.fetch });
  await time.finish(client.fetch('http://api.test/'));
  client.configure({ perHost: { concurrency: 20 } });
  await time.finish(Promise.all(Array.from({ length: 30 }, () => client.fetch('http://api.test/'))));
  assert.equal(server.mostInFlight, 3);
});

test("Groq's 498 is temporary", async (t) => {
  const { fetch } = transport((_url, index) => (index === 0 ? 498 : 200));
  const { outcome } = await virtualTime(t).finish(createClient({ fetch }).request('http://api.test/'));
  assert.deepEqual([outcome.reason, outcome.attempts], ['ok', 2]);
});

const channel = (id) => `http://discord.test/api/v10/channels/${1000 + id}/messages`;
const bucket = { 'x-ratelimit-bucket': 'abcd', 'x-ratelimit-limit': 5 };

for (const [calls, idealMs] of [
  [5, 2000],
  [12, 12_000],
]) {
  test(`Discord: each of 20 channels has its own quota for ${calls} calls`, async (t) => {
    const time = virtualTime(t);
    const channels = new Map();
    const { fetch, sent } = transport((url) => {
      if (!(channels.get(url)?.endsAt > Date.now())) channels.set(url, { left: 5, endsAt: Date.now() + 5000 });
      const state = channels.get(url);
      const seconds = (state.endsAt - Date.now()) / 1000;
      const headers = {
        ...bucket,
        'x-ratelimit-remaining': Math.max(0, --state.left),
        'x-ratelimit-reset-after': seconds,
      };
      return state.left < 0
        ? [429, { ...headers, 'retry-after': seconds, 'x-ratelimit-scope': 'user' }]
        : [200, headers];
    }, 100);
    const client = createClient({ fetch });
    const urls = Array.from({ length: 20 * calls }, (_, index) =>
      channel(calls === 5 ? Math.floor(index / 5) : index % 20),
    );
    const results = await time.finish(Promise.all(urls.map((url) => client.request(url))));
    assert.deepEqual([results.every(({ ok }) => ok), sent.length], [true, urls.length]);
    assert.ok(time.elapsed() < 1.1 * idealMs, `${time.elapsed()} ms`);
  });
}

for (const [scope, pausesHost] of [
  ['shared', false],
  ['user', false],
  ['global', true],
]) {
  test(`Discord: a 429 with the scope ${scope} pauses ${pausesHost ? 'the host' : 'only its channel'}`, async (t) => {
    const time = virtualTime(t);
    const quota = { ...bucket, 'x-ratelimit-remaining': 4, 'x-ratelimit-reset-after': 1 };
    const refusal = [429, { ...quota, 'retry-after': 30, 'x-ratelimit-scope': scope }];
    const { fetch, sent } = transport((_url, index) => (index === 0 ? refusal : [200, quota]));
    const client = createClient({ fetch });
    const urls = [channel(1), channel(2), 'http://discord.test/api/v10/users/@me'];
    await time.finish(
      Promise.all([client.fetch(urls[0]), ...urls.map((url) => after(50).then(() => client.fetch(url)))]),
    );
    assert.equal(sent.length, 5);
    for (const { url, at } of sent.slice(1)) assert.equal(at >= 30_000, pausesHost || url === urls[0], `${url} ${at}`);
  });
}

test('the waits of more channels than can be kept apart are all kept', async (t) => {
  const time = virtualTime(t);
  const refusedAt = new Map();
  const { fetch, sent } = transport((url) => {
    if (refusedAt.has(url)) return 200;
    refusedAt.set(url, time.elapsed());
    return [429, { ...bucket, 'retry-after': 20, 'x-ratelimit-scope': 'shared' }];
  });
  const client = createClient({ fetch, budgetMs: Infinity });
  const twice = (url) =>
    client.request(url, { retry: { attempts: 1 } }).then(() => after(2000).then(() => client.request(url)));
  await time.finish(Promise.all(Array.from({ length: 50 }, (_, id) => twice(channel(id)))));
  for (const { url, at } of sent)
    assert.ok(at <= refusedAt.get(url) || at >= refusedAt.get(url) + 20_000, `${url} ${at}`);
});

test("another server's named quota holds for all of its channels", async (t) => {
  const time = virtualTime(t);
  const spent = { 'x-ratelimit-resource': 'core', 'x-ratelimit-limit': 5, 'x-ratelimit-remaining': 0 };
  const { fetch, sent } = transport(() => [200, { ...spent, 'x-ratelimit-reset': 10 }]);
  const client = createClient({ fetch });
  for (const id of [1, 2]) await time.finish(client.fetch(channel(id)));
  assert.ok(sent[1].at >= 10_000, `${sent[1].at} ms`);
});
