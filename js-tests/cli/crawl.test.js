// forbear crawl.

import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { command, start, until, workspace } from './command.js';
import { filesIn, linking, serveSite, sitemapIndex, urlset } from './site.js';

const crawl = (url, ...flags) => ['crawl', url, '--out-dir', 'site', '-o', 'out', ...flags];
const resumable = ['--journal', 'journal'];

describe('forbear crawl', { concurrency: 4 }, () => {
  test('it keeps to the folder of its start, and fetches each page once', async (t) => {
    const other = await serveSite(t, {});
    const home = linking('a#top', 'a', 'a/b.pdf', 'old', 'away', '../shop', '/docs-2/', other.url, 'index.html', 'zip');
    const site = await serveSite(t, {
      '/docs': [301, { location: '/docs/' }],
      '/docs/': home,
      '/docs/index.html': home,
      '/docs/a': linking('./', 'missing?key=secret'),
      '/docs/a/b.pdf': [200, { 'content-type': 'application/pdf' }, linking('/docs/no')],
      '/docs/old': [302, { location: 'a' }],
      '/docs/away': [302, { location: `${other.url}/docs/` }],
      '/docs/zip': [200, { 'content-encoding': 'gzip' }, gzipSync(linking('Café'))],
      '/docs/Caf%C3%A9': 'end',
    });
    const { run, path, read } = workspace(t);
    const { code, stderr } = await run(crawl(`${site.url}/docs`, '--failed', 'failed'));
    assert.equal(code, 1);
    assert.deepEqual(
      site.sent().map((url) => url.slice('/docs'.length)),
      ['', '/', '/Caf%C3%A9', '/a', '/a/b.pdf', '/away', '/index.html', '/missing?key=secret', '/old', '/zip'],
    );
    assert.deepEqual(other.requests, []);
    assert.deepEqual(filesIn(path('site/docs')), ['Café.html', 'a.html', 'a/b.pdf', 'index.html', 'zip.html']);
    assert.equal(read('site/docs/zip.html'), linking('Café'));
    assert.ok(stderr.includes(`from ${site.url}/docs/a: ${site.url}/docs/missing: HTTP 404`), stderr);
    assert.match(stderr, /6 ok, 3 redirects, 1 failed/);
    assert.doesNotMatch(stderr + read('failed') + read('out'), /secret/);
  });

  test('no URL names a file outside the folder, or that of another, in this run or a later one', async (t) => {
    const long = 'é'.repeat(300);
    const paths = [
      ...[
        '/..%2F..%2Fup',
        '/%2E%2E%2Fup/x',
        '/a%5C..%5Cb',
        '/.git/config',
        '/nul',
        '/con.txt',
        '/%00',
        '/%1B[2J',
        '/%FF',
      ],
      ...['/a', '/A', '/a/', '/a//', '/a/b', '/A/b', '/a%2Fb', '/a.html', '/a.html/b', '/a.', '/a/index.html'],
      ...['/a?p=1', '/a?p=2', '/%C3%A9', '/e%CC%81', '/journal.txt', '/journal.txt.lock/x', '/link/x', '/index.html'],
      ...[`/${long}1`, `/${long}2`, `${'/deep'.repeat(900)}/1`, `${'/deep'.repeat(900)}/2`],
    ].map((path) => new URL(path, 'http://host').href.slice('http://host'.length));
    let [linked, version] = [paths.filter((_, index) => index % 2), 1];
    const site = await serveSite(t, (url) => (url === '/' ? linking(...linked) : `${version} ${url}`));
    const { run, path, read, records, cwd } = workspace(t);
    for (const folder of ['site', 'outside']) mkdirSync(path(folder));
    symlinkSync('../outside', path('site/link'));
    const args = crawl(site.url, '--journal', 'site/journal.txt', '--refresh');
    assert.equal((await run(args)).code, 0);
    const before = records('out');
    [linked, version] = [paths, 2];
    assert.equal((await run(args)).code, 0);

    const files = new Map(records('out').map(({ id, file }) => [id, file]));
    for (const { id, file } of before) assert.equal(files.get(id), file);
    const bodies = [...files.values()].map((file) => read(`site/${file}`));
    assert.deepEqual(bodies.sort(), [linking(...paths), ...paths.map((url) => `2 ${url}`)].sort());
    assert.equal(new Set([...files.values()].map((file) => file.normalize().toLowerCase())).size, paths.length + 1);
    for (const file of files.values()) assert.doesNotMatch(file, /(^|\/)(\.|(nul|con)\.)|[\\?\p{Cc}]|p=/u);
    assert.deepEqual([readdirSync(cwd).sort(), readdirSync(path('outside'))], [['out', 'outside', 'site'], []]);
  });

  test('each of several origins gets a folder', async (t) => {
    const sites = [await serveSite(t, { '/': 'one' }), await serveSite(t, { '/': 'two' })];
    const { run, read } = workspace(t);
    assert.equal((await run(crawl(sites[0].url, sites[1].url))).code, 0);
    assert.deepEqual(
      sites.map(({ port }) => read(`site/127.0.0.1+${port}/index.html`)),
      ['one', 'two'],
    );
  });

  test('an endless calendar ends at a limit that is reported, and a higher one goes on from there', async (t) => {
    const site = await serveSite(t, (url) => linking(`?month=${Number(url.split('=')[1] ?? 0) + 1}`));
    const { run } = workspace(t);
    for (const [flags, requests, limit] of [
      [['--max-pages', '30'], 30, /limit of 30 pages; --max-pages raises it/],
      [[], 71, /limit of 100 links from the start; --depth raises it/],
      [['--depth', '102'], 2, /limit of 102 links/],
    ]) {
      const { code, stderr } = await run(crawl(site.url, ...resumable, ...flags));
      assert.deepEqual([code, site.sent().length], [0, requests]);
      assert.match(stderr, limit);
    }
  });

  test('--depth counts the shortest path, even if a longer one is quicker', async (t) => {
    const pages = {
      '/': linking('slow', 'quick', 'moved'),
      '/moved': [301, { location: 'near' }],
      '/near': linking('far'),
      '/far': linking('farthest'),
      '/farthest': '',
      '/slow': linking('shared'),
      '/quick': linking('between', 'near'),
      '/between': linking('shared'),
      '/shared': linking('last'),
      '/last': linking('beyond'),
    };
    let isBusy = true;
    const site = await serveSite(t, (url) => {
      if (url !== '/slow' || !isBusy) return pages[url];
      isBusy = false;
      return [500];
    });
    await workspace(t).run(crawl(site.url, '--depth', '3', '--retry-delay', '0.3'));
    assert.deepEqual(site.sent(), [...Object.keys(pages), '/slow'].sort());
  });

  test('--include and --exclude take the patterns of robots.txt', async (t) => {
    const links = ['/api/a', '/api/a.pdf', '/api/a.pdf.html', '/api/old/b', '/api/a?print=1', '/blog/api/', '/faq'];
    const site = await serveSite(t, (url) => (url === '/' ? linking(...links) : ''));
    const filters = ['--include', '/api/', `--include=${site.url}/faq`, '--exclude', '*.pdf$', '--exclude', 'old/'];
    await workspace(t).run(crawl(site.url, ...filters, '--exclude', '/*?print'));
    assert.deepEqual(site.sent(), ['/', '/api/a', '/api/a.pdf.html', '/faq']);
  });

  test('sitemaps lead to pages that nothing links to, on this origin only', async (t) => {
    const other = await serveSite(t, {});
    const pages = { '/docs/': '', '/docs/alone': linking('more'), '/docs/more': '' };
    const site = await serveSite(t, pages);
    pages['/sitemap.xml'] = sitemapIndex(`${site.url}/1.xml.gz`, `${other.url}/2.xml`);
    pages['/1.xml.gz'] = [
      200,
      {},
      gzipSync(urlset(`${site.url}/docs/alone`, `${site.url}/shop`, `${other.url}/docs/`)),
    ];
    const { run } = workspace(t);
    assert.equal((await run(crawl(`${site.url}/docs/`, '-u', 'a:b'))).code, 0);
    assert.deepEqual([site.sent(), other.requests], [['/1.xml.gz', '/docs/', '/docs/alone', '/docs/more'], []]);
    assert.equal(site.requests.find(({ url }) => url === '/1.xml.gz').headers.authorization, 'Basic YTpi');
    await run(crawl(`${site.url}/docs/`, '--depth', '1'));
    assert.deepEqual(site.sent(), ['/docs/']);
  });

  test('robots.txt is fetched once, is obeyed after a redirect too, and names the sitemap', async (t) => {
    const pages = {
      '/': linking('cart', 'moved', 'open'),
      '/moved': [302, { location: '/cart/2' }],
      '/open': '',
      '/alone': '',
    };
    const site = await serveSite(t, pages);
    pages['/robots.txt'] = [301, { location: '/rules.txt' }];
    pages['/rules.txt'] =
      `User-agent: *\nDisallow: /\nUser-agent: parts-bot\nDisallow: /cart\nSitemap: ${site.url}/map.txt`;
    pages['/map.txt'] = `${site.url}/alone`;
    const { run } = workspace(t);
    const allowed = await run(crawl(site.url, '-A', 'parts-bot/2', '--max-pages', '3'));
    assert.deepEqual([allowed.code, site.sent()], [0, ['/', '/alone', '/map.txt', '/moved', '/open', '/rules.txt']]);
    assert.match(allowed.stderr, /3 ok, 1 redirect, 2 forbidden by robots.txt, 0 failed\n$/);
    const refused = await run(crawl(site.url));
    assert.deepEqual([refused.code, site.sent()], [1, ['/rules.txt']]);
    assert.match(refused.stderr, /robots.txt forbids 1 item/);
  });

  test('a redirect that leads nowhere is a failure, and so is a start that leaves its origin', async (t) => {
    const other = await serveSite(t, {});
    const site = await serveSite(t, {
      '/': linking('a', 'mail'),
      '/a': [302, { location: 'b' }],
      '/b': [302, { location: 'a' }],
      '/mail': [302, { location: 'mailto:a@b.test' }],
      '/start': [301, { location: `${other.url}/login?key=secret` }],
    });
    const { code, stderr } = await workspace(t).run(crawl(site.url, `${site.url}/start`));
    assert.deepEqual([code, other.requests], [1, []]);
    assert.match(stderr, /\/b redirects in a circle/);
    assert.match(stderr, /\/mail redirects to no http/);
    assert.ok(stderr.includes(`another origin; to crawl that, start at ${other.url}/login\n`), stderr);
  });

  test('after SIGKILL, the same command ends with every page once', async (t) => {
    const count = 120;
    const site = await serveSite(t, (url) => {
      const page = Number(url.slice(1));
      return Number.isNaN(page) ? [404] : linking(...[1, 2, 3].map((child) => (page * 3 + child) % count));
    });
    const { run, cwd, path, records } = workspace(t);
    const args = crawl(`${site.url}/0`, ...resumable);
    for (const requests of [10, 70]) {
      const { child, done } = start([...command, ...args], { cwd });
      await until(() => site.requests.length >= requests);
      child.kill('SIGKILL');
      await done;
    }
    assert.equal((await run(args)).code, 0);
    const expected = Array.from({ length: count }, (_, page) => `${page}.html`).sort();
    assert.deepEqual(filesIn(path('site')), expected);
    assert.deepEqual(
      records('out')
        .map(({ file }) => file)
        .sort(),
      expected,
    );
    site.sent();
    assert.deepEqual([(await run(args)).code, site.sent()], [0, []]);
  });

  test('a later run names the first dead links, and asks only once for robots.txt and the sitemap', async (t) => {
    const pages = { '/': linking(...Array.from({ length: 12 }, (_, n) => `gone?key=secret${n}`)), '/map.txt': '' };
    const site = await serveSite(t, pages);
    pages['/robots.txt'] = `Sitemap: ${site.url}/map.txt`;
    const { run, records } = workspace(t);
    const args = crawl(site.url, ...resumable, '--failed', 'failed');
    await run(args);
    site.requests.length = 0;
    const { code, stderr } = await run(args);
    assert.deepEqual([code, site.requests.map(({ url }) => url)], [1, ['/robots.txt', '/map.txt']]);
    assert.equal(stderr.split(`in an earlier run, from ${site.url}/: ${site.url}/gone: HTTP 404`).length - 1, 10);
    assert.match(stderr, /and 2 more from earlier runs/);
    assert.doesNotMatch(stderr, /secret/);
    assert.equal(records('failed').filter((failure) => !('place' in failure)).length, 12);
  });

  test('--refresh transfers what has changed, and goes on past a page that fails', async (t) => {
    const pages = { '/': linking('a', 'b'), '/a': linking('c'), '/b': 'b', '/c': 'c', '/new': 'new' };
    const site = await serveSite(t, pages);
    const { run, read, records, path } = workspace(t);
    const args = crawl(site.url, ...resumable, '--refresh', '--retry', '0');
    await run(args);
    site.sent();
    Object.assign(pages, { '/a': [500], '/b': linking('new'), '/c': 'changed' });
    assert.deepEqual([(await run(args)).code, site.sent({ bodiesOnly: true })], [75, ['/a', '/b', '/c', '/new']]);
    assert.equal(read('site/c.html'), 'changed');
    pages['/a'] = linking('c');
    const { code, stderr } = await run(args);
    assert.deepEqual([code, site.sent({ bodiesOnly: true }), records('out').length], [0, [], 5]);
    assert.match(stderr, / 5 +5 +0\n.*0 ok, 5 unchanged, 0 failed/);
    rmSync(path('site/c.html'));
    await run(args);
    assert.deepEqual(
      [site.sent({ bodiesOnly: true }), read('site/c.html'), records('out').length],
      [['/c'], 'changed', 5],
    );
  });

  test('a mistake is named before any request', async (t) => {
    const site = await serveSite(t, {});
    const { run } = workspace(t);
    for (const [args, message] of [
      [['crawl', site.url], /crawl needs --out-dir/],
      [crawl(site.url, '--refresh'), /--refresh needs --journal/],
      [crawl(site.url, '-d', 'a=1'), /a crawl sends only GET/],
      [['-s', ...crawl(site.url, '--include', '^/a|b')], /not a regular expression/],
      [crawl(site.url, '-A', ''), /User-Agent/],
      [crawl(site.url.replace('//', '//a:secret@')), /credentials with -u/],
      [['-4', site.url], /-4 is not supported; leave it out/],
      [['collect', '-', '--depth', '1'], /--depth is only for forbear crawl/],
      [[site.url, '--next'], /only for forbear collect; in place of curl's, run forbear once for each/],
    ]) {
      const { code, stderr } = await run(args);
      assert.equal(code, 2);
      assert.match(stderr, message);
    }
    assert.deepEqual(site.requests, []);
  });
});
