import assert from 'node:assert/strict';
import { test } from 'node:test';
import { addAll, all, siteClient } from './site.js';

const HOME = 'http://a.test/';
const DATE = 'Thu, 15 Jan 2026 12:00:00 GMT';
const notModified = () => new Response(null, { status: 304 });

test('after 2 of 500 pages change, 2 bodies and the new page are transferred', async () => {
  const pages = new Map(Array.from({ length: 500 }, (_, n) => [`/${n}`, n < 499 ? [`/${n + 1}`, '/0'] : []]));
  const { client } = siteClient((path, { headers }) => {
    const etag = `"${pages.get(path).length}"`;
    return headers.get('if-none-match') === etag
      ? notModified()
      : Response.json(pages.get(path), { headers: { etag } });
  });
  const journal = new Map();
  const run = async (refresh) =>
    (await all(client.collect([`${HOME}0`], { read: addAll, journal, refresh }))).map(({ item, value }) => [
      item,
      value,
    ]);
  assert.equal((await run(false)).length, 500);

  pages.set('/7', ['/8']).set('/499', ['/new']).set('/new', []);
  assert.deepEqual(await run(false), []);
  assert.deepEqual(await run(true), [
    [`${HOME}7`, ['/8']],
    [`${HOME}499`, ['/new']],
    [`${HOME}new`, []],
  ]);
  assert.equal(client.stats().unchanged, 498);
  assert.deepEqual(await run(true), []);
  assert.equal(client.stats().unchanged, 498 + 501);
});

test('a page stays in the run while an unchanged page still links to it', async () => {
  const journal = new Map();
  const first = siteClient((path) =>
    Response.json(path === '/shared' ? [] : ['/shared'], { headers: { etag: '"1"' } }),
  );
  await all(first.client.collect([`${HOME}a`, `${HOME}b`], { read: addAll, journal }));
  const { client, paths } = siteClient((path) => (path === '/a' ? '[]' : notModified()));
  await all(client.collect([`${HOME}a`, `${HOME}b`], { read: addAll, journal, refresh: true }));
  assert.deepEqual(paths(), ['/a', '/b', '/shared']);
});

test('a page that fails keeps its validator and its links, unless it has gone', async () => {
  const journal = new Map();
  async function run(home, refresh = true) {
    const { client, sent } = siteClient((path) => (path === '/' ? home : '[]'), { attempts: 1 });
    const results = await all(client.collect([HOME], { read: addAll, journal, refresh }));
    return [sent[0]?.init.headers.get('if-none-match'), ...results.map(({ outcome }) => outcome.status)];
  }
  assert.deepEqual(await run(Response.json(['/a'], { headers: { etag: '"1"' } })), [null, 200, 200]);
  assert.deepEqual(await run(new Response('', { status: 403 })), ['"1"', 403, 200]);
  assert.deepEqual(await run(new Response('not JSON', { headers: { etag: '"2"' } })), ['"1"', 200, 200]);
  assert.deepEqual(await run(notModified()), ['"1"', 200]);
  assert.deepEqual(await run(undefined, false), [undefined]);
  assert.deepEqual(await run(undefined), ['"1"', 404]);
  assert.deepEqual(await run(undefined), [null, 404]);
  assert.deepEqual(await run(undefined, false), [undefined]);
});

/** Records one item, then refreshes it against `answers`. */
async function refreshed(headers, answers, options) {
  const journal = new Map();
  const first = siteClient(() => new Response('old', { headers, status: options?.status ?? 200 }));
  await all(first.client.collect([HOME], { ...options, journal }));
  const { client, sent } = siteClient(() => answers.shift());
  const results = await all(client.collect([HOME], { ...options, journal, refresh: true }));
  const conditions = sent.map(({ init }) => Object.fromEntries(init.headers));
  return { conditions, results: results.map(({ ok, value, outcome }) => (ok ? value : outcome.status)), journal };
}

test('the ETag is sent, or else the date, or else no condition', async () => {
  for (const [headers, condition] of [
    [{ etag: 'W/"1"', 'last-modified': DATE }, { 'if-none-match': 'W/"1"' }],
    [{ 'last-modified': DATE }, { 'if-modified-since': DATE }],
    [{}, {}],
  ]) {
    const { conditions, results, journal } = await refreshed(headers, ['new']);
    assert.deepEqual([conditions, results], [[condition], ['new']]);
    assert.doesNotMatch(JSON.stringify([...journal]), /etag|lastModified/);
  }
});

test('a retry is conditional too, and a page that has gone is a failure', async () => {
  const retried = await refreshed({ etag: '"1"' }, [new Response('', { status: 500 }), notModified()]);
  assert.deepEqual([retried.conditions[1], retried.results], [{ 'if-none-match': '"1"' }, []]);
  assert.deepEqual((await refreshed({ etag: '"1"' }, [])).results, [404]);
});

test('a 304 that refresh did not ask for is not taken as unchanged', async () => {
  assert.deepEqual((await refreshed({}, [notModified()])).results, [304]);
  const own = await refreshed({ etag: '"1"' }, [notModified()], { headers: { 'if-modified-since': DATE } });
  assert.deepEqual([own.conditions, own.results], [[{ 'if-modified-since': DATE }], [304]]);
});

test('refresh sends no request that acts, and asks for a missing page without a condition', async () => {
  for (const options of [{ method: 'POST' }, { method: 'PUT' }, { method: 'DELETE' }]) {
    assert.deepEqual((await refreshed({ etag: '"1"' }, ['new'], options)).conditions, []);
  }
  assert.deepEqual((await refreshed({ etag: '"1"' }, ['new'], { status: 404 })).conditions, [{}]);
});

test('refresh needs a journal and a boolean', async () => {
  const { client } = siteClient(() => '');
  await assert.rejects(all(client.collect([HOME], { refresh: true })), /refresh needs a journal/);
  await assert.rejects(
    all(client.collect([HOME], { refresh: 1, journal: new Map() })),
    /refresh must be true or false/,
  );
});
