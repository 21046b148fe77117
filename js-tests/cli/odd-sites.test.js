// Crawls and paginations that would end wrongly, and without a word.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { serve } from '../support/server.js';
import { workspace } from './command.js';
import { filesIn, linking, serveSite } from './site.js';

const crawl = (url, ...flags) => ['crawl', url, '--out-dir', 'site', '-o', 'out', ...flags];

describe('sites as they are', { concurrency: 3 }, () => {
  test('a feed that robots.txt names without a colon is read, and odd spaces hide no rule', async (t) => {
    const site = await serveSite(t, (path) => {
      const rules = `User-agent: *\xa0\nDisallow:\xa0/private\nsitemap ${site.url}/feed`;
      if (path === '/robots.txt') return [200, {}, Buffer.from(rules, 'latin1')];
      if (path === '/feed')
        return '<rss><channel><link>/channel</link><item><link>news/1</link></item></channel></rss>';
      return path === '/' ? linking('/private') : 'text';
    });
    assert.equal((await workspace(t).run(crawl(site.url))).code, 0);
    assert.deepEqual(site.sent(), ['/', '/feed', '/news/1']);
  });

  test('the spellings of one URL are one page, also for a journal', async (t) => {
    const site = await serveSite(t, (path) => (path === '/' ? linking('%7Ea', '~a', '%7ea', 'a%2Fb', 'a/b') : 'text'));
    const { run } = workspace(t);
    await run(crawl(site.url, '--journal', 'journal'));
    assert.deepEqual(site.sent(), ['/', '/%7Ea', '/a%2Fb', '/a/b']);
    await run(crawl(site.url, '--journal', 'journal'));
    assert.deepEqual(site.sent(), []);
  });

  test('a page that sets a cookie and redirects to itself is had with a jar', async (t) => {
    const { url } = await serve(t, (request, response) => {
      if (request.url !== '/') response.writeHead(404).end();
      else if (request.headers.cookie) response.writeHead(200, { 'content-type': 'text/html' }).end('the page');
      else response.writeHead(302, { location: '/', 'set-cookie': 'seen=1' }).end();
    });
    const { run, read } = workspace(t);
    assert.match((await run(crawl(url))).stderr, /redirects in a circle; if it needs a cookie, -c FILE/);
    assert.deepEqual([(await run(crawl(url, '-c', 'jar'))).code, read('site/index.html')], [0, 'the page']);
  });

  test('a route that serves any path is named as a trap, and the real pages are had', async (t) => {
    const site = await serveSite(t, (path) => {
      if (path.startsWith('/app/')) return linking('shop/', 'help/');
      const page = path === '/' ? 0 : Number(path.slice(1));
      if (page <= 20) return linking('/app/', ...(page < 20 ? [`/${page + 1}`] : []));
    });
    const { code, stderr } = await workspace(t).run(crawl(site.url));
    const sent = site.sent();
    assert.deepEqual([code, sent.filter((path) => !path.startsWith('/app/')).length, sent.length], [0, 21, 28]);
    assert.match(stderr, /\/app\/ is a trap/);
    assert.doesNotMatch(stderr, /--max-pages/);
  });

  test('a folder whose children are named as its ancestors is no trap', async (t) => {
    const listings = {
      '/': linking('src/'),
      '/src/': linking('test/'),
      '/src/test/': linking('src/', 'test/', 'data/'),
    };
    const site = await serveSite(t, (path) => listings[path] ?? 'text');
    const { stderr } = await workspace(t).run(crawl(site.url));
    assert.deepEqual([site.sent().length, /trap/.test(stderr)], [6, false]);
  });

  test('a page whose links would fill the memory is saved, and the limit is reported', async (t) => {
    const links = Array.from({ length: 70_000 }, (_, index) => `<a href=${index}>`).join('');
    const site = await serveSite(t, { '/docs/': `<base href="/${'b'.repeat(8000)}/">${links}` });
    const { run, path } = workspace(t);
    const { code, stderr } = await run(crawl(`${site.url}/docs/`));
    assert.deepEqual([code, filesIn(path('site'))], [0, ['docs/index.html']]);
    assert.match(stderr, /of its 70000 links were read, since .* 16 million characters/);
  });

  test('--refresh asks again for a start that was missing', async (t) => {
    const pages = {};
    const [site, { run }] = [await serveSite(t, pages), workspace(t)];
    const args = crawl(site.url, '--journal', 'journal', '--refresh');
    assert.equal((await run(args)).code, 1);
    Object.assign(pages, { '/': linking('a'), '/a': 'text' });
    assert.deepEqual([(await run(args)).code, site.sent()], [0, ['/', '/', '/a']]);
  });

  test('--next names the way out of a scroll API, and ends at results="false"', async (t) => {
    const { url, requests } = await serve(t, (request, response, index) => {
      const sentry = `</sentry?cursor=${index}>; rel="next"; results="${!request.url.includes('?')}"`;
      response.writeHead(200, { link: request.url.startsWith('/sentry') ? sentry : '</scroll?id=1>; rel=next' }).end();
    });
    const { run } = workspace(t);
    assert.match(
      (await run(['collect', '-', '--next'], { input: `${url}/scroll` })).stderr,
      /warning: .*add\(\{ url, id \}\)/,
    );
    assert.doesNotMatch((await run(['collect', '-', '--next'], { input: `${url}/sentry` })).stderr, /warning/);
    assert.equal(requests.length, 4);
  });

  test('a path is not taken for a host', async (t) => {
    for (const path of ['/docs/', './docs', '../docs/']) {
      const { code, stderr } = await workspace(t).run(crawl(path));
      assert.equal(code, 2);
      assert.match(stderr, /path/);
    }
  });
});
