import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { test } from 'node:test';
import { createClient } from 'forbear';
import { after, failureOf, START, transport, virtualTime } from '../support/virtual.js';

const [A, B] = ['http://a.test', 'http://b.test'];
const pause = (seconds) => [429, { 'retry-after': String(seconds) }];
const many = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

test('a pause holds every request to its host, and no other host', async (t) => {
  const [time, server] = [virtualTime(t), transport((_url, index) => (index === 0 ? pause(3) : 200))];
  const client = createClient({ fetch: server.fetch });
  const first = client.fetch(A);
  await time.advance(10);
  assert.equal(client.stats().hosts[A].pausedUntil, START + 3005);
  await time.finish(Promise.all([first, many(20, () => client.fetch(A)), client.fetch(B)]));
  assert.deepEqual(
    server.sent.filter(({ at }) => at < 3005).map(({ url, at }) => [url, at]),
    [
      [`${A}/`, 0],
      [`${B}/`, 10],
    ],
  );
  assert.ok(new Set(server.sent.slice(2).map(({ at }) => at)).size > 3, 'the release is staggered');
  assert.equal(client.stats().results, 22);
});

test('a call whose turn comes too late is deferred at once, without a request', async (t) => {
  const [time, server] = [virtualTime(t), transport(() => pause(3600))];
  const client = createClient({ fetch: server.fetch, perHost: { concurrency: 1 } });
  const results = await time.finish(many(3, () => client.request(A)));
  assert.deepEqual(
    results.map(({ outcome }) => [outcome.reason, outcome.attempts]),
    [
      ['deferred', 1],
      ['deferred', 0],
      ['deferred', 0],
    ],
  );
  assert.equal(time.elapsed(), 5);
  for (const { outcome } of results) assert.ok(outcome.nextEligibleAt >= START + 3_600_005);
});

test('a pause that begins during beforeAttempt still holds', async (t) => {
  const [time, server] = [virtualTime(t), transport((_url, index) => (index === 0 ? pause(3) : 200))];
  const client = createClient({ fetch: server.fetch });
  await time.finish(Promise.all([client.fetch(A), client.fetch(A, { retry: { beforeAttempt: () => after(100) } })]));
  assert.deepEqual(
    server.sent.map(({ at }) => at >= 3005),
    [false, true, true],
  );
});

test('a spent quota on a success holds the host until its reset', async (t) => {
  const [time, server] = [
    virtualTime(t),
    transport(() => [200, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '2000' }]),
  ];
  const client = createClient({ fetch: server.fetch, perHost: { resetUnit: 'ms' } });
  await time.finish(client.fetch(A).then(() => client.fetch(A)));
  assert.ok(server.sent[1].at >= 2000 && server.sent[1].at < 3500);
});

test('a lying header neither crashes the client nor hangs a call', async (t) => {
  const time = virtualTime(t);
  for (const headers of [
    { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '4102444800' },
    { 'x-ratelimit-remaining': '-5', 'x-ratelimit-reset': '-5' },
    { 'x-ratelimit-remaining': '0' },
    { ratelimit: `"a";r=${'9'.repeat(300)};t=0` },
    { 'x-ratelimit-limit': '0', 'x-ratelimit-remaining': '1', 'x-ratelimit-reset': '0' },
  ]) {
    const client = createClient({ fetch: transport(() => [200, headers]).fetch, budgetMs: Infinity });
    const start = time.elapsed();
    for (let round = 0; round < 3; round++) await time.finish(many(3, () => client.fetch(A)));
    assert.ok(time.elapsed() - start < 60_000, JSON.stringify(headers));
  }
  const client = createClient({ fetch: transport(() => pause('9'.repeat(40))).fetch, budgetMs: Infinity });
  for (const _ of [1, 2]) assert.equal((await time.finish(client.request(A))).outcome.reason, 'deferred');
});

test('the slowest learned pace recovers within minutes of its cause', async (t) => {
  const time = virtualTime(t);
  const LIFTS_AT = 3_600_000;
  let allowedAt = 0;
  const server = transport(() => {
    if (time.elapsed() < Math.min(allowedAt, LIFTS_AT)) return 429;
    allowedAt = time.elapsed() + 120_000;
    return 200;
  });
  const client = createClient({ fetch: server.fetch, budgetMs: Infinity, attempts: Infinity });
  const calls = many(300, () => client.fetch(A));
  await time.advance(LIFTS_AT);
  await time.finish(calls);
  assert.ok(time.elapsed() - LIFTS_AT < 600_000, `${time.elapsed()} ms`);
});

test('requestsPerSecond and concurrency hold, and configure reaches calls that wait', async (t) => {
  const [time, server] = [virtualTime(t), transport(() => 200, 250)];
  const client = createClient({ fetch: server.fetch, perHost: { requestsPerSecond: 2, concurrency: 3 } });
  const calls = many(30, () => client.fetch(A));
  await time.advance(4900);
  assert.equal(server.sent.length, 10);
  client.configure({ perHost: { requestsPerSecond: Infinity } });
  await time.finish(calls);
  assert.ok(time.elapsed() < 7000);
  assert.equal(server.mostInFlight, 3);
});

test('a cancelled waiter gives back its place, and a full queue refuses at once', async (t) => {
  const [time, server, controller] = [virtualTime(t), transport(() => 200, 100), new AbortController()];
  const client = createClient({ fetch: server.fetch, perHost: { concurrency: 1, maxQueue: 1 } });
  const [first, cancelled] = [client.fetch(A), failureOf(client.fetch(A, { signal: controller.signal }))];
  const { outcome } = await failureOf(client.fetch(A));
  assert.deepEqual([outcome.reason, outcome.attempts, outcome.nextEligibleAt], ['queue-full', 0, START]);
  controller.abort();
  await cancelled;
  await time.finish(Promise.all([first, client.fetch(A)]));
  assert.deepEqual(
    server.sent.map(({ at }) => at),
    [0, 100],
  );
});

test('waiting for the host counts against the budget and maxWaitMs', async (t) => {
  const [time, server] = [virtualTime(t), transport(() => 200, 15_000)];
  const client = createClient({ fetch: server.fetch, perHost: { concurrency: 1 } });
  const results = await time.finish(
    Promise.all([{}, { budgetMs: 9000 }, { maxWaitMs: 500 }].map((retry) => client.request(A, { retry }))),
  );
  assert.deepEqual(
    results.map(({ outcome }) => [outcome.reason, outcome.attempts, outcome.waitedMs]),
    [
      ['ok', 1, 0],
      ['budget-exhausted', 0, 9000],
      ['deferred', 0, 500],
    ],
  );
});

test('10,000 waiters go in order, each in its own async context', async (t) => {
  virtualTime(t);
  const [storage, seen] = [new AsyncLocalStorage(), []];
  const fetch = async (url) => {
    seen.push([Number(url.slice(A.length + 1)), storage.getStore()]);
    return { status: 200 };
  };
  const client = createClient({ fetch, perHost: { concurrency: 1 }, budgetMs: Infinity });
  await many(10_000, (index) => storage.run(index, client.fetch, `${A}/${index}`));
  assert.ok(seen.every(([path, store], index) => path === index && store === index));
});

test('idle hosts are forgotten, and a paused one never is', async (t) => {
  virtualTime(t);
  const fetch = async (url) =>
    url === `${A}/` ? { status: 429, headers: { 'retry-after': '3600' } } : { status: 200 };
  const client = createClient({ fetch });
  await client.fetch(A);
  for (let index = 0; index < 30_000; index++) await client.fetch(`http://host-${index}.test/`);
  const { hosts, operations } = client.stats();
  assert.ok(Object.keys(hosts).length <= 4100);
  assert.equal(operations, 30_001);
  assert.equal((await failureOf(client.fetch(A))).outcome.attempts, 0);
});

test('calls whose beforeAttempt hooks end together still keep to the pace', async (t) => {
  const [time, server] = [virtualTime(t), transport(() => 200)];
  const token = after(1800);
  const client = createClient({ fetch: server.fetch, perHost: { requestsPerSecond: 5 }, beforeAttempt: () => token });
  await time.finish(many(20, () => client.fetch(A)));
  assert.deepEqual(
    server.sent.map(({ at }) => at),
    Array.from({ length: 20 }, (_, index) => Math.max(1800, 1775 + 200 * index)),
  );
});

test('a bad answer from perHost rejects, like any bad option', async () => {
  const client = createClient({ perHost: () => ({ concurrency: 0 }) });
  await assert.rejects(client.request(A), { name: 'RangeError', message: /perHost.concurrency/ });
});

test("a pause passes with node:test's mocked Date, though no timer fired", async (t) => {
  t.mock.timers.enable({ apis: ['setTimeout', 'Date'] });
  const client = createClient({ fetch: transport((_url, index) => (index ? 200 : pause(3600)), 0).fetch });
  assert.equal((await client.request(A)).outcome.reason, 'deferred');
  t.mock.timers.tick(7_200_000);
  assert.equal((await client.request(A)).outcome.reason, 'ok');
});

test("a store's round trips do not count against maxWaitMs", async (t) => {
  const time = virtualTime(t);
  let value = null;
  const store = {
    async exchange(_key, write) {
      await after(15);
      const written = write?.expected === value;
      if (written) value = write.value;
      return after(15, { written, value, now: Date.now() });
    },
  };
  const client = createClient({
    fetch: transport(() => 200).fetch,
    store,
    maxWaitMs: 10,
    perHost: { requestsPerSecond: 5 },
  });
  for (let call = 0; call < 6; call++) {
    assert.equal((await time.finish(client.request(A))).outcome.reason, 'ok');
    await time.advance(400);
  }
});

test('changing one limit keeps the others that a perHost function gives', async () => {
  const client = createClient({ fetch: async () => new Response(), perHost: () => ({ requestsPerSecond: 2 }) });
  assert.throws(() => client.configure({ perHost: { concurrency: 0 } }), /concurrency/);
  await client.fetch('http://a.test/');
  const rate = () => client.stats().hosts['http://a.test'].requestsPerSecond;
  client.configure({ perHost: { concurrency: 1 } });
  assert.equal(rate(), 2);
  client.configure({ perHost: { requestsPerSecond: 1 } });
  client.configure({ perHost: { concurrency: 3 } });
  assert.equal(rate(), 1);
});
