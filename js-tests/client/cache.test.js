import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';
import { ContentError, createClient } from 'forbear';
import { fileCache, nodeTransport, saveTo } from 'forbear/node';
import { workspace } from '../cli/command.js';
import { temporaryFolder, testsFolder } from '../support/programs.js';
import { play, serve } from '../support/server.js';
import { never, transport, virtualTime } from '../support/virtual.js';

const url = 'http://parts.test/';
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

function mapCache() {
  const map = new Map();
  return { map, match: ({ url }) => map.get(url), put: ({ url }, response) => map.set(url, response) };
}

test('a parser that changes ten times fetches each page once, and is not paced', async (t) => {
  const server = await serve(t, ({ url }, response) => response.end(url));
  const [folder, urls] = [temporaryFolder(t), ['/a', '/b', '/c'].map((path) => server.url + path)];
  for (let round = 0; round < 10; round++) {
    const client = createClient({ cache: fileCache(folder), perHost: { requestsPerSecond: round ? 0.001 : 1000 } });
    const read = (response) => (round === 0 ? assert.fail('a bug') : response.text());
    const seen = [];
    for await (const { value, outcome } of client.collect(urls, { read })) seen.push([value, outcome.attempts]);
    if (round > 0)
      assert.deepEqual(seen.sort(), [
        ['/a', 0],
        ['/b', 0],
        ['/c', 0],
      ]);
  }
  assert.equal(server.requests.length, 3);
});

test('fetch keeps a body that its caller never reads, and a hit has the URL that it came from', async (t) => {
  const server = await serve(
    t,
    play([302, { location: '/docs/' }], [200, { 'set-cookie': 'id=1', 'x-part': '7' }, 'page']),
  );
  const client = createClient({ cache: mapCache() });
  await client.fetch(server.url);
  for (const hit of [await client.fetch(server.url), await client.fetch(`${server.url}#top`)]) {
    const { url, redirected, headers } = hit;
    assert.deepEqual(
      [url, redirected, headers.get('x-part'), headers.has('set-cookie')],
      [`${server.url}/docs/`, true, '7', false],
    );
    assert.equal(await hit.text(), 'page');
  }
  assert.equal(server.requests.length, 2);
});

test('only a whole 2xx answer to a GET is kept', async (t) => {
  const time = virtualTime(t);
  const broken = () => new ReadableStream({ pull: (stream) => stream.error(new Error('cut')) });
  const refuse = () => Promise.reject(new ContentError('busy', { retry: true }));
  for (const [answer, init] of [
    [() => 404],
    [() => 202],
    [() => [206, {}, 'pa']],
    [() => [200, {}, broken()]],
    [() => [200, { 'content-type': 'text/event-stream' }, 'data']],
    [() => [200, { 'cf-mitigated': 'challenge' }, 'prove it']],
    [() => [200, {}, 'busy'], { read: refuse }],
    [() => [200, {}, '<html>'], { read: 'json' }],
    [() => [200, {}, 'page'], { method: 'POST' }],
    [() => [200, {}, 'page'], { headers: { range: 'bytes=1-' } }],
  ]) {
    const cache = mapCache();
    await time.finish(createClient({ cache, fetch: transport(answer).fetch }).request(url, init));
    assert.equal(cache.map.size, 0, String(answer));
  }
});

test('a hit that read wants again is fetched and replaced, as is one under refresh', async (t) => {
  const time = virtualTime(t);
  const client = createClient({ cache: mapCache(), fetch: transport((_url, index) => [200, {}, `v${index}`]).fetch });
  const get = (init) => time.finish(client.request(url, init));
  await get();
  const read = async (response) =>
    (await response.text()).replace('v0', '') || Promise.reject(new ContentError('old', { retry: true }));
  assert.deepEqual([(await get({ read })).outcome.attempts, (await get()).value], [1, 'v1']);
  await time.finish(client.collect([url], { journal: new Map(), refresh: true }).next());
  assert.equal((await get()).value, 'v2');
});

test('a cache that fails or hangs costs no record', async (t) => {
  const time = virtualTime(t);
  const warn = t.mock.method(console, 'warn', () => {});
  const fail = () => Promise.reject(Object.assign(new Error(`${url}?key=1`), { code: 'EACCES' }));
  for (const method of [fail, never]) {
    const client = createClient({
      cache: { match: method, put: method },
      fetch: transport(() => [200, {}, 'page']).fetch,
    });
    assert.equal((await time.finish(client.request(url))).value, 'page');
  }
  assert.deepEqual(
    warn.mock.calls.map((call) => call.arguments[0]),
    ['forbear goes on without its cache, which has failed (EACCES)'],
  );
  assert.throws(() => createClient({ cache: new Map() }), /cache must be an object with match and put/);
});

test('a body with no end can be cancelled, and its call aborted', async (t) => {
  const time = virtualTime(t);
  const cancel = t.mock.fn();
  const { fetch } = transport(() => [200, {}, new ReadableStream({ cancel })]);
  const client = createClient({ cache: mapCache(), fetch });
  await (await time.finish(client.fetch(url))).body.cancel();
  assert.equal(cancel.mock.callCount(), 1);
  const controller = new AbortController();
  setTimeout(() => controller.abort('enough'), 1000);
  assert.equal(await time.finish(client.fetch(url, { signal: controller.signal }).catch((error) => error)), 'enough');
});

test('a gzip file is still one, from the network and from the cache', async (t) => {
  const server = await serve(t, play([200, { 'content-encoding': 'gzip' }, gzipSync('archive')]));
  const [folder, fetch] = [temporaryFolder(t), nodeTransport()];
  t.after(() => fetch.close());
  const client = createClient({ fetch, cache: fileCache(join(folder, 'cache')) });
  for (const name of ['1.tar.gz', '2.tar.gz']) {
    const { value } = await client.request(`${server.url}/a.tar.gz`, { read: saveTo(join(folder, name)) });
    assert.equal(String(gunzipSync(readFileSync(value))), 'archive');
  }
  assert.equal(server.requests.length, 1);
});

test('fileCache stores no secret, and fetches a damaged body again', async (t) => {
  const server = await serve(t, play([200, { 'set-cookie': 'id=secret' }, 'page']));
  const folder = temporaryFolder(t);
  const client = createClient({ cache: fileCache(folder) });
  const get = async () =>
    (await client.request(`${server.url}/?key=secret`, { headers: { authorization: 'secret' } })).value;
  await get();
  for (const path of filesIn(folder)) assert.doesNotMatch(readFileSync(path, 'utf8'), /secret/);
  writeFileSync(
    filesIn(folder).find((path) => path.includes('content')),
    'torn',
  );
  assert.deepEqual([await get(), await get(), server.requests.length], ['page', 'page', 2]);
});

test('fileCache opens version 1, and leaves a newer entry alone', async (t) => {
  const folder = temporaryFolder(t);
  cpSync(join(testsFolder, 'client/fixtures/cache-v1'), folder, { recursive: true });
  const cache = fileCache(folder);
  const hit = await cache.match(url);
  assert.deepEqual([hit.status, hit.headers.get('content-type'), await hit.text()], [200, 'text/html', '<p>part']);
  for (const use of [() => cache.match(`${url}newer`), () => cache.put(`${url}newer`, new Response(''))]) {
    await assert.rejects(use, { code: 'ERR_CACHE_VERSION' });
  }
});

test('--cache serves a second collect and a second crawl', async (t) => {
  const server = await serve(t, ({ url }, response) =>
    response.writeHead(/robots|sitemap/.test(url) ? 404 : 200, { 'content-type': 'text/html' }).end('<a href=/b>'),
  );
  const { run, records, read } = workspace(t, { list: `${server.url}/a\n` });
  for (const round of [1, 2]) {
    assert.equal((await run(['collect', 'list', '-o', `${round}.ndjson`, '--cache', 'cache'])).code, 0);
    assert.equal((await run(['crawl', server.url, '--out-dir', `site${round}`, '--cache', 'cache'])).code, 0);
  }
  assert.deepEqual([records('2.ndjson')[0].attempts, read('site2/b.html')], [0, '<a href=/b>']);
  assert.deepEqual(
    server.requests.map(({ url }) => url).filter((path) => path.length < 3),
    ['/a', '/', '/b'],
  );
});
