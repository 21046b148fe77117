import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { createClient, RetryError } from 'forbear';
import { scripted } from 'forbear/testing';
import { failureOf, never, recorder, transport, virtualTime } from '../support/virtual.js';

const URL_A = 'http://a.test/part';
const quick = { backoff: { baseMs: 1 } };

test('unknown and bad options are refused by name', async () => {
  for (const [options, message] of [
    [{ retries: 3 }, /unknown option retries/],
    [{ now: Date.now }, /unknown option now/],
    [{ id: 'x' }, /unknown option id/],
    [{ perHost: { rate: 1 } }, /perHost.rate/],
    [{ backoff: { base: 1 } }, /backoff.base/],
    [{ perHost: { concurrency: 0 } }, /perHost.concurrency/],
    [{ perHost: { requestsPerSecond: 0 } }, /requestsPerSecond/],
    [{ store: {} }, /store/],
    [{ fetch: 1 }, /fetch/],
    [{ userAgent: 'a\nb' }, /userAgent/],
    [{ idempotencyKey: 'mine' }, /idempotencyKey/],
    [null, /options/],
  ]) {
    assert.throws(() => createClient(options), { message });
  }
  const client = createClient({ fetch: scripted([200]) });
  await assert.rejects(client.fetch(URL_A, { retry: { attempt: 1 } }), { name: 'TypeError', message: /retry.attempt/ });
  await assert.rejects(client.fetch(URL_A, { retry: { attempts: -1 } }), {
    name: 'RangeError',
    message: /retry.attempts/,
  });
  await assert.rejects(client.request(URL_A, { read: 'xml' }), { name: 'RangeError', message: /read/ });
  assert.throws(() => client.configure({ store: { exchange() {} } }), /store cannot change/);
  assert.equal(client.stats().attempts, 0);
});

test('it works detached, looks up the global fetch at each call, and passes unknown fields on', async (t) => {
  const { fetch: detached } = createClient({ userAgent: 'bot/1' });
  const { mock } = t.mock.method(globalThis, 'fetch', scripted([200]));
  await detached(new URL(URL_A), { cf: { cacheTtl: 5 }, retry: { attempts: 1 } });
  await detached(new Request(URL_A, { headers: { 'user-agent': 'own' }, redirect: 'manual' }));
  const [first, second] = mock.calls.map((call) => call.arguments[1]);
  assert.deepEqual([first.cf, 'retry' in first, first.headers.get('user-agent')], [{ cacheTtl: 5 }, false, 'bot/1']);
  assert.deepEqual([second.redirect, second.headers.get('user-agent')], ['manual', 'own']);
});

test('the last temporary response is returned unread', async () => {
  const fetch = scripted([{ status: 522, body: 'down' }]);
  assert.equal(await (await createClient({ fetch, ...quick }).fetch(URL_A)).text(), 'down');
  assert.equal(fetch.calls.length, 4);
  await assert.rejects(createClient({ fetch, ...quick, returnLastResponse: false }).fetch(URL_A), {
    reason: 'attempt-limit',
  });
});

test('a transport error is wrapped with its name and code alone', async () => {
  const error = new TypeError('fetch failed', {
    cause: Object.assign(new Error('?token=SECRET'), { code: 'ECONNRESET' }),
  });
  const thrown = await failureOf(createClient({ fetch: scripted([error]), ...quick }).fetch(`${URL_A}?token=SECRET`));
  assert.ok(thrown instanceof RetryError);
  assert.deepEqual(
    [thrown.reason, thrown.cause, thrown.outcome.url],
    ['attempt-limit', { name: 'TypeError', code: 'ECONNRESET' }, URL_A],
  );
});

test('a malformed URL or header is refused without quoting it', async () => {
  const client = createClient({ fetch: scripted([200]) });
  for (const [input, init, message] of [
    ['http://u:SECRET@a.test:99999/', undefined, /URL is not valid/],
    [undefined, undefined, /URL is not valid/],
    [URL_A, { headers: { authorization: 'SECRET\nx' } }, /header/],
  ]) {
    const error = await failureOf(client.fetch(input, init));
    assert.match(error.message, message);
    assert.deepEqual([error.outcome.category, error.outcome.attempts], ['bad-request', 0]);
    assert.doesNotMatch(inspect(error, { depth: null }), /SECRET/);
  }
});

test('the default id is a fixed hash of method, URL and body', async () => {
  const client = createClient({ fetch: scripted([404]) });
  const idOf = async (init) => (await client.request(`${URL_A}?q=1`, init)).outcome.id;
  const sha = (text) => createHash('sha256').update(text).digest('hex').slice(0, 32);
  const big = 'é'.repeat(100_000);
  assert.equal(await idOf(), sha(`GET\n${URL_A}?q=1\n`));
  for (const body of [big, new Blob([big]), Buffer.from(big)]) {
    assert.equal(await idOf({ method: 'put', body }), sha(`PUT\n${URL_A}?q=1\n${big}`));
  }
  const form = (text) => {
    const body = new FormData();
    body.set('file', new Blob([text]), 'a.txt');
    return { method: 'PUT', body };
  };
  assert.equal(await idOf(form('a')), await idOf(form('a')));
  assert.notEqual(await idOf(form('a')), await idOf(form('b')));
  assert.equal(await idOf({ retry: { id: 'mine' } }), 'mine');
  const { outcome } = await failureOf(
    client.fetch(`${URL_A}?q=1`, { method: 'PUT', body: big, retry: { attempts: 0 } }),
  );
  assert.equal(outcome.id, sha(`PUT\n${URL_A}?q=1\n${big}`));
});

test('an attempt gets 20 s if it may be repeated, and otherwise the 60 s of the budget', async (t) => {
  const [time, log] = [virtualTime(t), recorder()];
  const server = transport((_url, index) => (index === 1 ? 200 : never()));
  const client = createClient({ fetch: server.fetch, random: () => 0, onEvent: log.onEvent });
  await time.finish(client.fetch(URL_A));
  assert.equal(server.sent[1].at, 20_000);
  const error = await time.finish(failureOf(client.fetch(URL_A, { method: 'POST' })));
  const { reason, nextEligibleAt } = log.outcome();
  assert.deepEqual([error.name, reason, nextEligibleAt], ['TimeoutError', 'budget-exhausted', null]);
  assert.equal(time.elapsed() - server.sent[2].at, 60_000);
});

test("the client's signal, the call's and a Request's each abort with their reason", async () => {
  for (const start of [
    (signal) => createClient({ fetch: never, signal }).fetch(URL_A),
    (signal) => createClient({ fetch: never }).fetch(URL_A, { signal }),
    (signal) => createClient({ fetch: never }).fetch(URL_A, { retry: { signal } }),
    (signal) => createClient({ fetch: never }).request(new Request(URL_A, { signal })),
  ]) {
    const controller = new AbortController();
    const call = failureOf(start(controller.signal));
    controller.abort('mine');
    assert.equal(await call, 'mine');
    assert.equal(await failureOf(start(controller.signal)), 'mine');
  }
});

test('beforeAttempt can refresh a token, and its errors pass unchanged', async () => {
  const [fetch, seen] = [scripted([401, 503, 200]), []];
  const beforeAttempt = async ({ headers, attempt, lastStatus }) => {
    seen.push([attempt, lastStatus]);
    if (lastStatus === 401) headers.set('authorization', 'new');
  };
  const client = createClient({
    fetch,
    ...quick,
    beforeAttempt,
    shouldRetry: ({ category }) => category === 'auth' || undefined,
  });
  await client.fetch(URL_A, { headers: { authorization: 'old' } });
  assert.deepEqual(seen, [
    [1, null],
    [2, 401],
    [3, 503],
  ]);
  assert.deepEqual(
    fetch.calls.map(({ headers }) => headers.get('authorization')),
    ['old', 'new', 'new'],
  );

  const error = new Error('no token');
  assert.equal(await failureOf(client.fetch(URL_A, { retry: { beforeAttempt: () => Promise.reject(error) } })), error);
  assert.equal(client.stats().hosts['http://a.test'].inFlight, 0);
});

test('a 403 ends the call unless it is a rate limit', async (t) => {
  const time = virtualTime(t);
  for (const [headers, attempts] of [
    [{}, 1],
    [{ 'retry-after': '1' }, 2],
    [{ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '2' }, 2],
    [{ 'retry-after': '1', 'cf-mitigated': 'challenge' }, 1],
  ]) {
    const fetch = scripted([{ status: 403, headers }, 200]);
    await time.finish(createClient({ fetch }).fetch(URL_A));
    assert.equal(fetch.calls.length, attempts);
  }
});

test('configure changes later calls, keeps what it does not name, and changes nothing when it fails', async (t) => {
  const time = virtualTime(t);
  const fetch = scripted([503]);
  const client = createClient({ fetch, ...quick, perHost: { requestsPerSecond: 1000 } });
  client.configure({ attempts: 2, perHost: { concurrency: 1 } });
  assert.throws(() => client.configure({ attempts: 9, budgetMs: 'long' }), /budgetMs/);
  await time.finish(client.fetch(URL_A));
  await time.advance(1);
  const host = {
    operations: 1,
    attempts: 2,
    results: 0,
    inFlight: 0,
    queued: 0,
    requestsPerSecond: 1000,
    pausedUntil: null,
    concurrency: 1,
    latencyMs: null,
    limitedBy: null,
    waitedMs: { backoff: 0, blocked: 0, concurrency: 0, local: 0, outage: 0, pause: 0, quota: 0, rate: 1, robots: 0 },
    statuses: { 503: 2 },
    bytes: 0,
  };
  assert.deepEqual(client.stats(), {
    operations: 1,
    attempts: 2,
    results: 0,
    skipped: 0,
    unchanged: 0,
    hosts: { 'http://a.test': host },
  });
});

test('a custom host key is given to perHost, and only its hash to stats and the store', async () => {
  const [keys, stored] = [[], []];
  const store = {
    exchange: async (key, write) =>
      stored.push(key, write?.value) && { written: !!write, value: write?.value ?? null, now: Date.now() },
  };
  const client = createClient({
    fetch: scripted([200]),
    store,
    hostKey: ({ headers }) => headers.get('authorization'),
    perHost: (key) => void keys.push(key),
  });
  for (const url of [URL_A, 'http://b.test/']) await client.fetch(url, { headers: { authorization: 'SECRET' } });
  assert.deepEqual(keys, ['SECRET']);
  assert.match(Object.keys(client.stats().hosts).join(), /^[0-9a-f]{32}$/);
  assert.doesNotMatch(stored.join(), /SECRET/);
  await assert.rejects(client.fetch(URL_A), { name: 'TypeError', message: /hostKey must return a string/ });
});
