// forbear collect on whole sites: --next, --refresh, --names, --robots, and sitemaps as lists.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { workspace } from './command.js';
import { filesIn, serveSite, sitemapIndex, urlset } from './site.js';

const collect = (...flags) => ['collect', 'list', '-o', 'out', ...flags];
const resumable = ['--journal', 'journal'];
const leadingTo = (next, body) => [200, { link: `<${next}>; rel="next"` }, body];
const bodiesOf = (records) => records.map(({ body }) => body).sort();

describe('forbear collect on a site', { concurrency: 4 }, () => {
  test('--next follows pages until they loop, also past a result that the journal missed', async (t) => {
    const site = await serveSite(t, {
      '/p': leadingTo('?2', '1'),
      '/p?2': leadingTo('?3', '2'),
      '/p?3': leadingTo('/p', '3'),
    });
    const { run, read, write, records } = workspace(t, { list: `# parts\n${site.url}/p` });
    const args = collect('--next', ...resumable, '-H', 'X-Key: k');
    assert.equal((await run(args)).code, 0);
    assert.deepEqual(site.sent(), ['/p', '/p?2', '/p?3']);
    assert.ok(site.requests.every(({ headers }) => headers['x-key'] === 'k'));
    // As after a crash between the second result and its record.
    for (const name of ['out', 'journal']) write(name, `${read(name).split('\n').slice(0, 2).join('\n')}\n`);
    assert.deepEqual([(await run(args)).code, site.sent()], [0, ['/p?2', '/p?3']]);
    assert.deepEqual(
      records('out').map(({ line, page, body }) => `${line} ${page} ${body}`),
      ['2 undefined 1', '2 2 2', '2 3 3'],
    );
  });

  test('--next fails at --max-pages, and where a credential would go to another origin', async (t) => {
    const other = await serveSite(t, { '/': 'last' });
    const site = await serveSite(t, (url) => leadingTo(url === '/4' ? other.url : Number(url.slice(1)) + 1, url));
    const { run, records } = workspace(t, { list: `${site.url}/1` });
    for (const [flags, code, message, count] of [
      [['--max-pages', '2'], 1, /line 1: .*past the limit of 2 pages; raise --max-pages; that was page 3/, 2],
      [['-u', 'a:b'], 1, /its next page is on another origin/, 3],
      [[], 0, /2 ok, 3 done earlier/, 5],
    ]) {
      assert.deepEqual(other.requests, []);
      const ended = await run(collect('--next', ...resumable, ...flags));
      assert.deepEqual([ended.code, records('out').length], [code, count]);
      assert.match(ended.stderr, message);
    }
  });

  test('--refresh replaces the results that have changed, and an outage costs no validator', async (t) => {
    const pages = { '/a': 'a', '/b': 'b', '/c': 'c' };
    const site = await serveSite(t, pages);
    const { run, records } = workspace(t, {
      list: Object.keys(pages)
        .map((path) => site.url + path)
        .join('\n'),
    });
    await run(collect(...resumable));
    site.sent();
    Object.assign(pages, { '/a': 'a2', '/b': [500] });
    const { code, stderr } = await run(collect(...resumable, '--refresh', '--retry', '0'));
    assert.deepEqual([code, site.sent({ bodiesOnly: true })], [75, ['/a', '/b']]);
    assert.match(stderr, /1 ok, 1 unchanged, 1 failed/);
    pages['/b'] = 'b';
    for (const flags of [[], ['--refresh']]) {
      assert.deepEqual([(await run(collect(...resumable, ...flags))).code, site.sent({ bodiesOnly: true })], [0, []]);
    }
    assert.deepEqual(bodiesOf(records('out')), ['a2', 'b', 'c']);
  });

  test('--names path puts files under their host', async (t) => {
    const site = await serveSite(t, () => [200, { 'content-type': 'application/json' }, '{}']);
    const { run, path } = workspace(t, {
      list: ['/parts', '/parts/7', '/my%20file.pdf'].map((url) => site.url + url).join('\n'),
    });
    assert.equal((await run(collect('--out-dir', 'files', '--names', 'path'))).code, 0);
    assert.deepEqual(filesIn(path(`files/127.0.0.1+${site.port}`)), ['my file.pdf', 'parts.json', 'parts/7.json']);
  });

  test('--robots leaves a forbidden item unsent, and follows redirects only under -L', async (t) => {
    const site = await serveSite(t, {
      '/robots.txt': 'User-agent: forbear\nDisallow: /cart',
      '/a': 'a',
      '/b': [302, { location: '/a' }],
      '/c': [302, { location: '/cart' }],
    });
    const { run, records } = workspace(t, {
      list: ['/a', '/b', '/c', '/cart'].map((url) => site.url + url).join('\n'),
    });
    const { code, stderr } = await run(collect('--robots', '--failed', 'failed'));
    assert.deepEqual([code, site.sent()], [1, ['/a', '/b', '/c']]);
    assert.match(stderr, /robots.txt forbids 1 item/);
    await run(collect('--robots', '--failed', 'failed', '-L'));
    assert.deepEqual(site.sent(), ['/a', '/a', '/b', '/c']);
    assert.deepEqual(
      records('failed').map(({ line, category }) => `${line} ${category}`),
      ['3 robots', '4 robots'],
    );
  });

  test('a sitemap is a list, as a file or a URL', async (t) => {
    const pages = { '/a?b&c': 'a', '/d': 'd' };
    const site = await serveSite(t, pages);
    const xml = urlset(`${site.url}/a?b&amp;c`, `\n<![CDATA[${site.url}/d]]>\n`);
    Object.assign(pages, { '/1.xml': xml, '/moved': [301, { location: '/1.xml' }] });
    const { run, records } = workspace(t, {
      'map.xml.gz': gzipSync(xml),
      'wide.xml': Buffer.from(`\ufeff${xml.replace('?>', ' encoding="UTF-16"?>')}`, 'utf16le'),
      'index.xml': sitemapIndex(`${site.url}/1.xml`),
    });
    for (const list of ['map.xml.gz', 'wide.xml', 'index.xml', `${site.url}/moved`]) {
      assert.equal((await run(['collect', list, '-o', 'out'])).code, 0, list);
      assert.deepEqual(bodiesOf(records('out')), ['a', 'd']);
    }
  });

  test("a sitemap's URL cannot send credentials to another origin", async (t) => {
    const [other, pages] = [await serveSite(t, { '/b': 'b' }), { '/a': 'a' }];
    const site = await serveSite(t, pages);
    Object.assign(pages, {
      '/index': sitemapIndex(`${site.url}/1`, other.url),
      '/1': urlset(`${site.url}/a`, `${other.url}/b`),
    });
    const { code, stderr } = await workspace(t).run(['collect', `${site.url}/index`, '--oauth2-bearer', 'secret']);
    assert.deepEqual([code, site.sent(), other.requests], [1, ['/1', '/a', '/index'], []]);
    assert.match(stderr, /left out 2 URLs on other origins/);
  });

  test('a sitemap that cannot be had is named, and stops the run only if nothing else can', async (t) => {
    const pages = { '/a': 'a', '/busy': [500], '/page?key=secret': '<!doctype html><p>' };
    const site = await serveSite(t, pages);
    Object.assign(pages, {
      '/1': urlset(`${site.url}/a`),
      '/index': sitemapIndex(`${site.url}/busy`, `${site.url}/1`),
    });
    const { run, read, records } = workspace(t, { out: 'earlier', 'cut.xml': urlset(site.url).slice(0, -9) });
    const from = (list) => run(['collect', list, '-o', 'out', '--failed', 'failed', '--retry', '0']);
    for (const [list, code, message] of [
      ['cut.xml', 2, /cut.xml: The file is cut short/],
      [`${site.url}/page?key=secret`, 2, /\/page: The file is an HTML page/],
      [`${site.url}/busy`, 75, /\/busy: .*500/],
    ]) {
      const ended = await from(list);
      assert.deepEqual([ended.code, read('out')], [code, 'earlier']);
      assert.match(ended.stderr, message);
    }
    assert.equal((await from(`${site.url}/index`)).code, 75);
    assert.deepEqual([bodiesOf(records('out')), records('failed')[0].url], [['a'], `${site.url}/busy`]);
  });
});
