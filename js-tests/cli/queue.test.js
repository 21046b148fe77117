import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { idle, numbers, startList } from '../bullmq/support.js';
import { redisServer } from '../support/redis.js';
import { play, serve } from '../support/server.js';
import { command, start, until, workspace } from './command.js';
import { filesIn, linking, serveSite, urlset } from './site.js';

/** `fleet(n, ...args)` runs n processes in one folder, each with an output of its own, and gives all their records. */
async function setUp(t, files) {
  const [{ redis, list }, space] = [await startList(t), workspace(t, files)];
  const shared = ['--queue', 'parts', '--redis', redis.url];
  async function fleet(size, ...args) {
    const ends = await Promise.all(numbers(size).map((n) => space.run([...args, ...shared, '-o', `${n}.ndjson`])));
    const records = numbers(size).flatMap((n) =>
      existsSync(space.path(`${n}.ndjson`)) ? space.records(`${n}.ndjson`) : [],
    );
    return { codes: ends.map(({ code }) => code), stderr: ends.map(({ stderr }) => stderr).join(''), records };
  }
  return { ...space, list, shared, fleet };
}

const listOf = ({ url }, length) =>
  numbers(length)
    .map((page) => `${url}/${page}\n`)
    .join('');

/** Page N links to its five children. */
const tree = (size) => (path) => {
  const page = path === '/' ? 0 : Number(path.slice(1));
  if (page < size)
    return linking(
      '/',
      ...numbers(5)
        .map((child) => page * 5 + child + 1)
        .filter((n) => n < size)
        .map((n) => `/${n}`),
    );
};

describe('--queue', { skip: redisServer.skip, concurrency: 2 }, () => {
  test('processes that are given the same list fetch each line once', async (t) => {
    const site = await serve(t, play(200));
    const { fleet } = await setUp(t, { list: listOf(site, 2000) });
    const { codes, records, stderr } = await fleet(3, 'collect', 'list');
    assert.deepEqual(codes, [0, 0, 0], stderr);
    assert.deepEqual(
      records.map(({ line }) => line - 1).sort((a, b) => a - b),
      numbers(2000),
    );
    assert.equal(site.requests.length, 2000);
    assert.match(stderr, /the whole queue: 2,000 done, 0 failed/);
  });

  test('Ctrl-C hands the items back, and a process without the list does the rest', async (t) => {
    const site = await serve(t, (_, response, index) => (index < 30 || isMended) && response.end());
    let isMended = false;
    const { cwd, shared, list, fleet } = await setUp(t, { list: listOf(site, 300) });
    const { child, done } = start([...command, 'collect', 'list', ...shared, '-o', '0.ndjson'], { cwd });
    await until(() => site.requests.length > 30);
    child.kill('SIGINT');
    assert.equal((await done).code, 130);
    assert.equal((await list.status()).active, 0);
    isMended = true;
    const { codes, records } = await fleet(1, 'collect');
    assert.deepEqual([codes, records.length], [[0], 300]);
  });

  test('a deferred item exits 75, and --wait takes it up', async (t) => {
    const site = await serve(t, play([429, { 'retry-after': 4 }], 200));
    const { fleet, list } = await setUp(t, { list: listOf(site, 1) });
    const first = await fleet(1, 'collect', 'list', '--retry-max-time', '1');
    assert.deepEqual(first.codes, [75]);
    assert.match(first.stderr, /1 deferred; run the same command again (in|after) /);
    assert.deepEqual((await fleet(1, 'collect', 'list', '--wait')).codes, [0]);
    assert.deepEqual(await list.status(), { ...idle, done: 1 });
    assert.ok(site.requests[1].at - site.requests[0].at >= 4000);
  });

  test('running it again repairs what failed', async (t) => {
    const site = await serve(t, play(500, 200));
    const { fleet } = await setUp(t, { list: listOf(site, 1) });
    assert.deepEqual((await fleet(1, 'collect', 'list', '--retry', '0')).codes, [75]);
    const { codes, records } = await fleet(1, 'collect', 'list');
    assert.deepEqual([codes, records.length], [[0], 1]);
  });

  test('a crawl fetches each page once', async (t) => {
    const [site, { fleet }] = [await serveSite(t, tree(1500)), await setUp(t)];
    const { codes, records, stderr } = await fleet(4, 'crawl', site.url, '--out-dir', 'site');
    assert.deepEqual([codes, records.length, site.sent().length], [[0, 0, 0, 0], 1500, 1500], stderr);
  });

  for (const [flag, value, pages] of [
    ['--depth', '2', 31],
    ['--max-pages', '100', 100],
  ]) {
    test(`${flag} holds across the fleet`, async (t) => {
      const [site, { fleet }] = [await serveSite(t, tree(1500)), await setUp(t)];
      const { records, stderr } = await fleet(3, 'crawl', site.url, '--out-dir', 'site', flag, value);
      assert.deepEqual([records.length, site.sent().length], [pages, pages], stderr);
    });
  }

  test('robots.txt, its Crawl-delay, sitemaps and file names hold across the fleet', async (t) => {
    const names = ['/a', '/A', '/a?x=1', '/a/', '/a/b', '/a.html'];
    const site = await serveSite(t, (path) => {
      if (path === '/robots.txt') return [200, {}, 'User-agent: *\nDisallow: /private\nCrawl-delay: 0.5'];
      if (path === '/sitemap.xml') return [200, { 'content-type': 'text/xml' }, urlset(`${site.url}/unlinked`)];
      if (path === '/moved') return [301, { location: '/target' }];
      return path === '/' ? linking(...names, '/private', '/moved') : path;
    });
    const { fleet, path, read } = await setUp(t);
    const { codes, stderr } = await fleet(3, 'crawl', site.url, '--out-dir', 'site');
    assert.deepEqual(codes, [0, 0, 0], stderr);
    const times = site.requests.filter(({ url }) => url !== '/robots.txt').map(({ at }) => at);
    assert.ok(times.at(-1) - times[0] >= 490 * (times.length - 1), String(times));
    assert.deepEqual(site.sent(), ['/', ...names, '/moved', '/target', '/unlinked'].sort());
    const bodies = filesIn(path('site')).map((name) => read(`site/${name}`));
    assert.deepEqual(bodies.filter((body) => body.startsWith('/')).sort(), [...names, '/target', '/unlinked'].sort());
  });

  test('a later crawl gets the sitemap pages that a failure or a limit left out', async (t) => {
    const pages = { '/': '', '/1': '', '/2': '', '/3': '', '/4': '', '/sitemap.xml': [503] };
    const [site, { fleet }] = [await serveSite(t, pages), await setUp(t)];
    pages['/robots.txt'] = `Sitemap: ${site.url}/sitemap.xml`;
    async function sentWith(...flags) {
      await fleet(1, 'crawl', site.url, '--out-dir', 'site', ...flags);
      return site.sent();
    }
    assert.deepEqual(await sentWith('--retry', '0'), ['/']);
    pages['/sitemap.xml'] = urlset(...[1, 1, 1, 1, 1, 2, 3, 4].map((page) => `${site.url}/${page}`));
    assert.deepEqual(
      [await sentWith('--max-pages', '3'), await sentWith()],
      [
        ['/1', '/2'],
        ['/3', '/4'],
      ],
    );
  });

  test('a page that a sitemap lists counts at the depth of its nearest link', async (t) => {
    const pages = { '/a': '', '/p': linking('/q'), '/q': '' };
    const site = await serveSite(t, async (path) => (path === '/b' ? sleep(500, linking('/p')) : pages[path]));
    pages['/sitemap.xml'] = urlset(`${site.url}/p`);
    await (await setUp(t)).fleet(1, 'crawl', `${site.url}/a`, `${site.url}/b`, '--out-dir', 'site', '--depth', '2');
    assert.deepEqual(site.sent(), ['/a', '/b', '/p', '/q']);
  });

  test('spellings of one URL are counted as repeated lines', async (t) => {
    const { url } = await serve(t, play(200));
    const { fleet } = await setUp(t, { list: ['~a', '%7Ea', 'z#1', 'z#2'].map((path) => `${url}/${path}\n`).join('') });
    assert.match((await fleet(1, 'collect', 'list')).stderr, /2 ok, 0 failed, 2 repeated lines/);
  });

  test('what cannot work with it is a usage error', async (t) => {
    const site = await serve(t, play(200));
    const { run, shared } = await setUp(t, { list: listOf(site, 1), empty: '' });
    await run(['collect', 'empty', ...shared]);
    for (const [args, cause] of [
      [['collect', ...shared], /the queue parts is empty/],
      [['collect', 'list', '--queue', 'parts'], /--redis/],
      [['collect', 'list', ...shared, '--journal', 'journal'], /--journal/],
      [['collect', 'list', ...shared, '-G', '-d', 'key=secret'], /Redis would hold it/],
      [['crawl', site.url, '--out-dir', 'site', ...shared], /belongs to forbear collect/],
    ]) {
      const { code, stderr } = await run(args);
      assert.match(stderr, cause);
      assert.deepEqual([code, site.requests.length], [2, 0]);
    }
  });
});
