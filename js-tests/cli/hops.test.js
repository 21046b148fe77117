// The command's redirects and limits, which are the client's.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { play, serve } from '../support/server.js';
import { forbear, quickly, workspace } from './command.js';

describe('the command', { concurrency: 3 }, () => {
  test("a sitemap's or a next page's redirect takes no key to another origin", async (t) => {
    const other = await serve(t, (_request, response) => response.end(`${home.url}/page\n`));
    const home = await serve(t, ({ url }, response) => {
      if (/sitemap|second/.test(url)) return response.writeHead(302, { location: other.url + url }).end();
      response
        .writeHead(url === '/robots.txt' ? 404 : 200, url === '/first' ? { link: '</second>; rel=next' } : {})
        .end();
    });
    const index = `<sitemapindex><sitemap><loc>${home.url}/sitemap.xml</loc></sitemap></sitemapindex>`;
    const { run } = workspace(t, { list: `${home.url}/first`, index });
    for (const args of [
      ['crawl', home.url, '--out-dir', 'site'],
      ['collect', `${home.url}/sitemap.xml`],
      ['collect', 'index'],
      ['collect', 'list', '--next', '-L'],
    ]) {
      assert.equal((await run([...args, '-H', 'X-Api-Key: s', '-A', 'bot'])).code, 0);
      const seen = other.requests
        .splice(0)
        .filter(({ url }) => url !== '/robots.txt')
        .map(({ headers }) => [headers['x-api-key'], headers['user-agent']]);
      assert.deepEqual(seen, [[undefined, 'bot']], args.join(' '));
    }
    assert.ok(home.requests.every(({ url, headers }) => url === '/robots.txt' || headers['x-api-key'] === 's'));
  });

  test("under -X or ;auto, a list's redirect waits for the pause of the host that it leads to", async (t) => {
    for (const flags of [
      ['-X', 'PUT'],
      ['-e', ';auto'],
    ]) {
      const paused = await serve(t, play([429, { 'retry-after': '3600' }]));
      const { url } = await serve(t, play([307, { location: paused.url }]));
      const { code } = await forbear(['collect', '-', '-L', '--concurrency', '1', ...flags], {
        input: `${url}/1\n${url}/2\n`,
      });
      assert.deepEqual([code, paused.requests.length], [75, 1]);
    }
  });

  test("-m holds for all of an attempt's requests, and for the body of an error", async (t) => {
    const { url } = await serve(t, ({ url: path }, response) => {
      if (path === '/404') return response.writeHead(404).write('half');
      setTimeout(() => response.writeHead(302, { location: '/' }).end(), 200);
    });
    for (const path of ['/', '/404'])
      assert.equal((await forbear(['-L', '-m', '1', '--retry', '0', url + path])).code, 28);
  });

  test('-Y ends a wait for headers, but not a transfer that --limit-rate holds back', async (t) => {
    const { url } = await serve(t, ({ url: path, body }, response) => path === '/hang' || response.end(body));
    const limits = ['--retry', '0', '-Y', '10K', '-y', '0.5'];
    const hung = await forbear([...limits, `${url}/hang`]);
    assert.deepEqual([hung.code, /too slow/.test(hung.stderr)], [28, true]);
    const { code, stdout } = await forbear([...limits, '--limit-rate', '1K', '-d', 'x'.repeat(1500), url]);
    assert.deepEqual([code, stdout.length], [0, 1500]);
  });

  test("a list's last 202 is written, and is replaced by the next run", async (t) => {
    const { url } = await serve(t, play([202, {}, '{}'], [202, {}, '{}'], [200, {}, 'ready']));
    const { run, records } = workspace(t, { list: url });
    for (const expected of ['{}', 'ready']) {
      await run(['collect', 'list', '-o', 'out', '--journal', 'journal', '--retry', '1', ...quickly]);
      assert.deepEqual(
        records('out').map(({ body }) => body),
        [expected],
      );
    }
  });
});
