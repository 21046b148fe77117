import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'esbuild';
import { eventually } from '../conformance/expect.js';
import { chromium, startExtension } from '../support/browsers.js';
import { root } from '../support/programs.js';
import { projectFrom } from '../support/runtimes.js';
import { play, serve } from '../support/server.js';

test('examples/extension', { skip: chromium.skip, timeout: 120_000 }, async (t) => {
  const folder = projectFrom(t, join(root, 'examples', 'extension'));
  await build({ absWorkingDir: folder, entryPoints: ['worker.js'], bundle: true, format: 'esm', outdir: 'dist' });
  const { open, stopWorker } = await startExtension(t, folder);
  const popup = await open('popup.html');

  async function collect(urls) {
    await popup.getByLabel('Pages to save').fill(urls.join('\n'));
    await popup.getByRole('button', { name: 'Collect' }).click();
  }
  const rows = () =>
    popup.$$eval('tbody tr', (rows) => rows.map(({ cells }) => [cells[1].textContent, cells[2].textContent]));

  await t.test('resumes a collection after its service worker is stopped', async (t) => {
    let isHolding = true;
    const names = Array.from({ length: 10 }, (_, index) => `/${index}`);
    const { url, requests } = await serve(t, (request, response, index) => {
      if (index < 4 || !isHolding) response.end(`page ${request.url}`);
    });
    await collect(names.map((name) => url + name));
    const journalled = () =>
      popup.evaluate(
        async () => (await chrome.storage.local.getKeys()).filter((key) => key.includes('"pages":')).length,
      );
    await eventually(
      async () => requests.length === 6 && (await journalled()) === 4,
      'four are saved and two in flight',
    );

    await stopWorker();
    isHolding = false;
    // This does now what the worker's own alarm would do within 30 s.
    await popup.evaluate(async () => {
      const { name, periodInMinutes } = await chrome.alarms.get('resume');
      await chrome.alarms.create(name, { when: Date.now(), periodInMinutes });
    });
    await popup.getByText('Done').waitFor();

    const paths = requests.map((request) => request.url);
    assert.deepEqual([...paths.slice(0, 4), ...paths.slice(6)].sort(), names);
    const [download] = await Promise.all([popup.waitForEvent('download'), popup.getByText('Download').click()]);
    const lines = names.map((name) => `${JSON.stringify({ url: url + name, text: `page ${name}` })}\n`);
    assert.equal(readFileSync(await download.path(), 'utf8'), lines.join(''));
  });

  await t.test('shows attempts and outcomes, and sets an alarm for the end of a pause', async (t) => {
    const statuses = { '/parts/bolt': [200], '/parts/nut': [500, 500, 200], '/parts/rivet': [404] };
    const site = await serve(t, ({ url }, response) => response.writeHead(statuses[url].shift()).end('a part'));
    const paused = await serve(t, play([429, { 'retry-after': '3600' }]));
    await collect([...Object.keys(statuses).map((path) => site.url + path), `${paused.url}/prices`]);
    await popup.getByText('Will try again later').waitFor();

    const [bolt, nut, rivet, prices] = await rows();
    assert.deepEqual(
      [bolt, nut, rivet],
      [
        ['1', 'Saved'],
        ['3', 'Saved'],
        ['1', 'Failed: not found (404)'],
      ],
    );
    assert.match(prices.join(), /^1,After .+: rate limited$/);
    assert.equal(await popup.textContent('#summary'), '2 of 4 saved · 6 attempts');
    const { scheduledTime } = await popup.evaluate(() => chrome.alarms.get('resume'));
    assert.ok(Math.abs(scheduledTime - Date.now() - 3_600_000) < 60_000);
    await popup.locator('body').screenshot({ path: join(root, 'target', 'extension-popup.png') });
  });
});
