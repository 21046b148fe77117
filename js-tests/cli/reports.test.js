// What a run says of itself afterwards.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { play, serve } from '../support/server.js';
import { recordsIn, workspace } from './command.js';
import { linking, serveSite } from './site.js';

const listOf = (url, length) => Array.from({ length }, (_, index) => `${url}/item?id=${index}\n`).join('');

describe("a run's report", { concurrency: 3 }, () => {
  test('it shows that a session has expired', async (t) => {
    const { url } = await serve(t, (request, response) => {
      const isExpired = Number(request.url.split('?id=')[1]) >= 20;
      response.writeHead(isExpired ? 302 : 200, { location: '/login?token=secret' }).end();
    });
    const { run, records, read } = workspace(t, { list: listOf(url, 100) });
    const { stderr, stdout } = await run(['collect', 'list', '-L', '-o', 'out', '-w', '%{url_effective}\n']);
    assert.ok(stderr.includes(`80 items were redirected, all of them to ${url}/login\n`), stderr);
    assert.deepEqual(
      records('out')
        .slice(19, 21)
        .map(({ finalUrl }) => finalUrl),
      [undefined, `${url}/login`],
    );
    assert.doesNotMatch(stderr + read('out'), /secret/);
    assert.equal(stdout.split('\n').filter((line) => line.startsWith(`${url}/login`)).length, 80);
  });

  test('--full-urls says which page of a crawl failed', async (t) => {
    const site = await serveSite(t, { '/': linking('view?id=1', 'view?id=2'), '/view?id=1': 'text' });
    const { run, records } = workspace(t);
    const { stderr } = await run(['crawl', site.url, '--out-dir', 'site', '--failed', 'failed', '--full-urls']);
    assert.match(stderr, /\/view\?id=2/);
    assert.deepEqual(
      records('failed').map(({ url }) => url),
      [`${site.url}/view?id=2`],
    );
  });

  test('under --full-urls, the failures are a list, and hold no credentials', async (t) => {
    const { url, requests } = await serve(t, play(500, 200));
    const { run, read } = workspace(t, { list: listOf(url.replace('//', '//user:secret@'), 1) });
    const { stderr } = await run(['collect', 'list', '--retry', '0', '--failed', 'failed', '--full-urls']);
    assert.doesNotMatch(stderr + read('failed'), /secret/);
    const { code, stdout } = await run(['collect', 'failed', '--full-urls']);
    assert.deepEqual([code, recordsIn(stdout)[0].url, requests[1].url], [0, `${url}/item?id=0`, '/item?id=0']);
  });

  test('it says where the time went, and never calls a limited host down', async (t) => {
    const paused = await serve(t, play([429, { 'retry-after': 2 }], 200));
    const paced = await serve(t, play(200));
    const limited = await serve(t, (_, response) =>
      response.writeHead(performance.now() - limited.requests[0].at < 3000 ? 429 : 200).end(),
    );
    const down = await serve(t, (_, response) =>
      response.writeHead(performance.now() - down.requests[0].at < 3000 ? 502 : 200).end(),
    );
    const summaryOf = async ({ url }, ...flags) =>
      (await workspace(t, { list: listOf(url, 30) }).run(['collect', 'list', ...flags])).stderr;
    const said = await Promise.all([
      summaryOf(paused),
      summaryOf(paced, '--rate', '10/s'),
      summaryOf(limited),
      summaryOf(down),
    ]);
    assert.match(said[0], /was paused for 2(\.\d)? ?s.*; 1 refusal\n/);
    assert.match(said[1], /was paced at 10\/s for .*; 0 refusals\n/);
    assert.match(said[2], /was paced.*; \d+ refusals\n/);
    assert.doesNotMatch(said[2], /down/);
    assert.match(said[3], /was .*down for/);
  });

  test('one long pause does not stretch the time that is left', async (t) => {
    const { url } = await serve(t, (_, response, index) =>
      response.writeHead(index === 2 ? 429 : 200, { 'retry-after': 9 }).end(),
    );
    const { stderr } = await workspace(t, { list: listOf(url, 100) }).run(['collect', 'list', '--rate', '8/s']);
    const estimates = stderr.match(/[\d.]+ ?\w+ left/g);
    assert.ok(estimates.length > 0 && estimates.every((text) => /^[\d.]+ ?s left/.test(text)), stderr);
  });
});
