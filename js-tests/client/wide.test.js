// Lists of many hosts, and troubles of the machine that reads them.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import FakeTimers from '@sinonjs/fake-timers';
import { createClient } from 'forbear';
import { all } from '../sites/site.js';
import { after, never, transport, virtualTime } from '../support/virtual.js';

const list = (hosts, each = 1, name = 'host') =>
  Array.from({ length: hosts * each }, (_, index) => `http://${name}${Math.floor(index / each)}.test/${index}`);
const hostNumber = (url) => Number(/\d+/.exec(url)[0]);
const failure = (code, call = 'connect') =>
  new TypeError('fetch failed', { cause: Object.assign(new Error(`${call} ${code}`), { code }) });

/** How many results there are of each reason, category and number of attempts. */
function tally(results) {
  const counts = {};
  for (const { outcome } of results) {
    const key = `${outcome.reason} ${outcome.category} ${outcome.attempts}`;
    counts[key] = (counts[key] ?? 0) + 1;
  }
  return counts;
}

for (const [code, fromMs] of [
  ['ENETUNREACH', 0],
  ['ENETUNREACH', 500],
  ['EAI_AGAIN', 0],
  ['ENOTFOUND', 500],
  ['EMFILE', 0],
]) {
  test(`30 s of ${code} from ${fromMs} ms on cost no attempt, and few probes`, async (t) => {
    const time = virtualTime(t);
    const isDown = () => time.elapsed() >= fromMs && time.elapsed() < fromMs + 30_000;
    const server = transport(() => (isDown() ? Promise.reject(failure(code)) : 200), 50);
    const causes = new Set();
    const client = createClient({ fetch: server.fetch, attempts: 1, observe: ({ cause }) => causes.add(cause) });
    const results = all(client.collect(list(2000)));
    await time.advance(10_000);
    assert.ok(Object.values(client.stats().hosts).some(({ limitedBy }) => limitedBy === 'local'));
    assert.deepEqual(tally(await time.finish(results)), { 'ok null 1': 2000 });
    assert.ok(causes.has('local') && time.elapsed() < 40_000, `${time.elapsed()} ms`);
    const probes = server.sent.filter(({ at }) => at > fromMs + 1000 && at < fromMs + 30_000);
    assert.ok(probes.length < 20, `${probes.length} probes`);
  });
}

test('a network that drops everything is found by a canary', async (t) => {
  const time = virtualTime(t);
  const { fetch } = transport(() => (time.elapsed() > 500 && time.elapsed() < 60_000 ? never() : 200), 50);
  const results = await time.finish(all(createClient({ fetch, attempts: 1 }).collect(list(2000))));
  assert.deepEqual(tally(results), { 'ok null 1': 2000 });
});

test('a local trouble that lasts defers the list after 90 s', async (t) => {
  const time = virtualTime(t);
  const { fetch } = transport(() => Promise.reject(failure('ENETUNREACH')));
  const results = await time.finish(all(createClient({ fetch }).collect(list(3000))));
  assert.deepEqual(tally(results), { 'deferred local 0': 3000 });
  assert.match(results[0].error.message, /this machine has no network/);
  assert.ok(time.elapsed() >= 90_000 && time.elapsed() < 110_000, `${time.elapsed()} ms`);
});

test('a list that comes after a lasting trouble is not deferred for it', async (t) => {
  const time = virtualTime(t);
  const { fetch } = transport(() => (time.elapsed() < 200_000 ? Promise.reject(failure('ENETUNREACH')) : 200), 50);
  const client = createClient({ fetch });
  await time.finish(all(client.collect(list(100))));
  await time.advance(3_600_000);
  assert.deepEqual(tally(await time.finish(all(client.collect(list(1500))))), { 'ok null 1': 1500 });
});

test('a run of dead hosts that is taken for a local trouble costs time, and no record', async (t) => {
  const time = virtualTime(t);
  for (const [method, code, mostMs] of [
    ['HEAD', 'EAI_AGAIN', 30_000],
    ['GET', 'ECONNREFUSED', 30_000],
    ['PUT', 'EAI_AGAIN', 200_000],
  ]) {
    const { fetch } = transport((url) => (/dead/.test(url) ? Promise.reject(failure(code)) : 200), 50);
    const [items, startedAt] = [[...list(20), ...list(1200, 1, 'dead'), ...list(500, 1, 'last')], time.elapsed()];
    const results = await time.finish(all(createClient({ fetch }).collect(items, { method })));
    assert.equal(results.filter(({ ok }) => ok).length, 520, method);
    assert.ok(time.elapsed() - startedAt < mostMs, `${method}: ${time.elapsed() - startedAt} ms`);
  }
});

test('hosts that hang spend their attempts although they use up the sockets', async (t) => {
  const time = virtualTime(t);
  let open = 0;
  const fetch = (url, { signal }) => {
    if (open >= 100) return Promise.reject(failure('EMFILE'));
    if (!/dead/.test(url)) return after(50, new Response());
    open++;
    signal.addEventListener('abort', () => open--);
    return never();
  };
  const items = list(800).map((url, index) => (index % 4 ? url : url.replace('host', 'dead')));
  const results = await time.finish(all(createClient({ fetch }).collect(items)));
  assert.equal(results.filter(({ ok }) => ok).length, 600);
  assert.ok(time.elapsed() < 300_000, `${time.elapsed()} ms`);
});

test('many items of one missing name end in seconds, and a POST that was redirected there has been acted on', async (t) => {
  const time = virtualTime(t);
  const { fetch } = transport((url) =>
    /dead/.test(url) ? Promise.reject(failure('ENOTFOUND', 'getaddrinfo')) : [303, { location: 'http://dead0.test/' }],
  );
  const client = createClient({ fetch });
  await time.finish(all(client.collect(list(1, 30, 'dead'))));
  assert.ok(time.elapsed() < 5000, `${time.elapsed()} ms`);
  const [{ outcome }] = await time.finish(all(client.collect(list(1), { method: 'POST' })));
  assert.equal(outcome.reason, 'not-repeatable');
});

test('a long run of dead names is no local trouble, and the items of each fail together', async (t) => {
  const time = virtualTime(t);
  for (const first of [[], list(10)]) {
    const { fetch, sent } = transport((url) =>
      /dead/.test(url) ? Promise.reject(failure('ENOTFOUND', 'getaddrinfo')) : 200,
    );
    const startedAt = time.elapsed();
    const results = await time.finish(
      all(createClient({ fetch }).collect([...first, ...list(300, 20, 'dead'), ...list(10, 1, 'last')])),
    );
    const failed = results.filter(({ ok }) => !ok).map(({ outcome }) => `${outcome.reason} ${outcome.category}`);
    assert.deepEqual([failed.length, [...new Set(failed)]], [6000, ['attempt-limit dns']]);
    assert.ok(
      sent.length < 300 * 12 && time.elapsed() - startedAt < 30_000,
      `${sent.length}, ${time.elapsed() - startedAt} ms`,
    );
  }
});

test('hosts that hang do not hold up the others, unless a concurrency was given', async (t) => {
  const time = virtualTime(t);
  const server = transport((url) => (hostNumber(url) % 20 === 0 ? never() : 200), 50);
  let [delivered, lastAt] = [0, 0];
  async function read() {
    for await (const { ok } of createClient({ fetch: server.fetch }).collect(list(1000, 5))) {
      if (ok) [delivered, lastAt] = [delivered + 1, time.elapsed()];
    }
  }
  await time.finish(read());
  assert.ok(delivered === 4750 && lastAt < (1.25 * 4750 * 50) / 32, `${delivered} in ${lastAt} ms`);

  const exact = transport(never);
  const stop = new AbortController();
  all(createClient({ fetch: exact.fetch }).collect(list(100), { concurrency: 10, signal: stop.signal })).catch(
    () => {},
  );
  await time.advance(15_000);
  stop.abort();
  assert.equal(exact.sent.length, 10);
});

test("a redirect's next request does not wait behind hosts that hang", async (t) => {
  const time = virtualTime(t);
  const { fetch } = transport((url) =>
    /from/.test(url) ? [301, { location: 'http://to.test/' }] : /to\./.test(url) ? 200 : never(),
  );
  const items = ['http://from.test/', ...list(100)];
  const [first] = await time.finish(all(createClient({ fetch, budgetMs: 8000 }).collect(items, { concurrency: 32 })));
  assert.deepEqual([first.item, first.outcome.status], [items[0], 200]);
});

test('the time for which the process stood still is not charged to a default budget', async (t) => {
  const clock = FakeTimers.install({ toFake: ['setTimeout', 'clearTimeout', 'Date', 'performance'] });
  t.after(() => clock.uninstall());
  const fetch = (url) => after(100).then(() => after(100, new Response(url)));
  const results = all(createClient({ fetch }).collect(list(20, 5)));
  await clock.tickAsync(250);
  clock.jump(65_000);
  await clock.tickAsync(5000);
  assert.deepEqual(tally(await results), { 'ok null 1': 100 });
});
