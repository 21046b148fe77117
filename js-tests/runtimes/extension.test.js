import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { allPassed } from '../stores/suite.js';
import { chromium, startExtension } from '../support/browsers.js';
import { extensionFrom } from '../support/extensions.js';
import { testsFolder } from '../support/programs.js';
import { play, serve } from '../support/server.js';

const fixture = (name) => join(testsFolder, 'runtimes', 'fixtures', name);
const options = { skip: chromium.skip, timeout: 90_000 };

test("in an extension's service worker", options, async (t) => {
  const { open, stopWorker } = await startExtension(t, await extensionFrom(t, fixture('extension.js')));
  const page = await open('page.html');
  const ask = (...message) => page.evaluate((message) => chrome.runtime.sendMessage(message), message);

  for (const area of ['local', 'session']) {
    await t.test(`chrome.storage.${area} passes the store suite`, async () => {
      assert.deepEqual(await ask('storeSuite', area), allPassed);
    });
  }

  await t.test('a journal gives back outcomes as they were, after a restart too, until it is cleared', async () => {
    const outcome = JSON.parse(readFileSync(fixture('extension-storage-v1.json')))['forbear:journal:"catalog":nut'];
    await ask('journal', 'parts', 'set', 'nut', outcome);
    await stopWorker();
    assert.deepEqual(await ask('journal', 'parts', 'get', 'nut'), outcome);
    await ask('journal', 'parts', 'clear');
    assert.equal((await ask('journal', 'parts', 'get', 'nut')) ?? undefined, undefined);
  });

  await t.test('a pause survives a restart', async (t) => {
    const { url, requests } = await serve(t, play([429, { 'retry-after': '3600' }]));
    const before = await ask('request', url);
    await stopWorker();
    const after = await ask('request', `${url}/another`);
    assert.notEqual(after.startId, before.startId);
    assert.deepEqual([after.outcome.reason, after.outcome.attempts, requests.length], ['deferred', 0, 1]);
    const moved = after.outcome.nextEligibleAt - before.outcome.nextEligibleAt;
    assert.ok(Math.abs(moved) < 10_000, `the end of the pause moved by ${moved} ms`);
  });
});

test("an extension without 'wasm-unsafe-eval' is told to add it", options, async (t) => {
  const folder = await extensionFrom(t, fixture('blocked.js'), { content_security_policy: undefined });
  const { worker } = await startExtension(t, folder);
  assert.match(await worker.evaluate(() => globalThis.firstCall()), /add 'wasm-unsafe-eval' to script-src/);
});
