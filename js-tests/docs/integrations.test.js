import assert from 'node:assert/strict';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { chromium } from '../support/browsers.js';
import { runScript, temporaryFolder, testsFolder } from '../support/programs.js';
import { serve } from '../support/server.js';
import { after } from '../support/virtual.js';
import { samplesOf } from './samples.js';
import { startWorker } from './worker.js';

const samples = samplesOf('docs/integrations.md').map(({ source }) => source);
const sampleWith = (word) => samples.find((source) => source.includes(word));
const JSON_TYPE = { 'content-type': 'application/json' };
const json = (response, value, status = 200, headers = {}) =>
  response.writeHead(status, { ...JSON_TYPE, ...headers }).end(JSON.stringify(value));

/** Serves `handle`, which also hears whether a path is asked for the first time. `run` gives what the sample prints. */
async function stage(t, word, handle) {
  const cwd = temporaryFolder(t);
  symlinkSync(join(testsFolder, 'node_modules'), join(cwd, 'node_modules'));
  const { url, requests } = await serve(t, (request, response) =>
    handle(request, response, requests.find(({ url }) => url === request.url) === request),
  );
  const urls = ['OPENAI_BASE_URL', 'ANTHROPIC_BASE_URL', 'GOOGLE_GEMINI_BASE_URL', 'GITHUB_API_URL', 'STRIPE_URL'];
  const keys = ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY', 'GEMINI_API_KEY', 'STRIPE_KEY'];
  const env = Object.fromEntries([...urls.map((name) => [name, url]), ...keys.map((name) => [name, 'test'])]);
  // The browser must look up no name.
  env.CHROMIUM = join(cwd, 'chromium');
  const rules = "'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --no-proxy-server";
  writeFileSync(env.CHROMIUM, `#!/bin/sh\nexec ${chromium.path} ${rules} "$@"`, { mode: 0o755 });
  async function run() {
    const { code, stdout, stderr } = await runScript(`const url = '${url}';\n${sampleWith(word)}`, { cwd, env });
    assert.equal(code, 0, stderr);
    return stdout.trim();
  }
  return { run, requests, gapAfter: (index) => requests[index + 1].at - requests[index].at };
}

const failingOnce = (_request, response, isFirst) => json(response, { name: 'parts' }, isFirst ? 503 : 200);

test('no recipe is longer than 15 lines', () => {
  for (const source of samples) assert.ok(source.trim().split('\n').length <= 15, source);
});

test('the global fetch, and axios', async (t) => {
  for (const word of ['/global', 'axios']) assert.equal(await (await stage(t, word, failingOnce)).run(), '200');
});

test('got and Playwright keep the pauses of their host', { skip: chromium.skip }, async (t) => {
  const { run, requests } = await stage(t, 'playwright', ({ url }, response, isFirst) => {
    const isRefused = isFirst && ['/got', '/page'].includes(url);
    response.writeHead(isRefused ? 429 : 200, { 'retry-after': '1', 'content-type': 'text/html' });
    response.end('<title>Parts</title>');
  });
  assert.equal(await run(), '200 Parts 200');
  for (const path of ['/got', '/page']) {
    const [refused, retried, ...more] = requests.filter(({ url }) => url === path);
    assert.ok(retried.at - refused.at >= 1000 && more.length === 0);
  }
});

test('Octokit is not held up by a spent quota of searches', async (t) => {
  const spent = { 'x-ratelimit-resource': 'search', 'x-ratelimit-remaining': 0, 'x-ratelimit-reset': 3600 };
  const { run } = await stage(t, 'octokit', (request, response, isFirst) =>
    request.url.startsWith('/search/') ? json(response, {}, 200, spent) : failingOnce(request, response, isFirst),
  );
  assert.equal(await run(), 'parts');
});

test("the AI SDK's small model does not wait for its large one", async (t) => {
  const refused = new Set();
  const { run } = await stage(t, '@ai-sdk', ({ body }, response) => {
    const { model } = JSON.parse(body);
    if (refused.has(model)) return json(response, { choices: [{ index: 0, message: { content: 'gasket' } }] });
    refused.add(model);
    json(response, {}, 429, { 'retry-after-ms': model === 'large' ? 2000 : 50 });
  });
  assert.equal(await run(), 'small gasket\nsmall gasket\nlarge gasket');
});

test("Google's SDK waits as the body asks", async (t) => {
  const details = [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '1s' }];
  const { run, gapAfter } = await stage(t, '@google', (_request, response, isFirst) =>
    isFirst
      ? json(response, { error: { details } }, 429)
      : json(response, { candidates: [{ content: { parts: [{ text: 'gasket' }] } }] }),
  );
  assert.deepEqual([await run(), gapAfter(0) >= 1000], ['gasket', true]);
});

test("Anthropic's SDK has four streams open", async (t) => {
  let [open, mostOpen] = [0, 0];
  const { run } = await stage(t, '@anthropic', async (_request, response, isFirst) => {
    if (isFirst) return json(response, {}, 429, { 'retry-after-ms': 50 });
    mostOpen = Math.max(mostOpen, ++open);
    const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    send('message_start', { message: { role: 'assistant', content: [], usage: {} } });
    send('content_block_start', { index: 0, content_block: { type: 'text', text: '' } });
    await after(400);
    send('content_block_delta', { index: 0, delta: { type: 'text_delta', text: 'gasket' } });
    send('message_stop');
    open--;
    response.end();
  });
  assert.deepEqual([await run(), mostOpen], ['10 gasket', 4]);
});

test("Stripe's SDK repeats a POST under one key", async (t) => {
  const { run, requests } = await stage(t, 'Stripe', (_request, response, isFirst) =>
    json(response, { id: 'cus_1' }, isFirst ? 503 : 200),
  );
  assert.equal(await run(), 'cus_1');
  const [first, ...later] = requests.map(({ headers }) => headers['idempotency-key']);
  assert.deepEqual([typeof first, later], ['string', [first]]);
});

test('waitHint reads milliseconds', async (t) => {
  const { run, gapAfter } = await stage(t, 'waitHint', (_request, response, isFirst) =>
    json(response, {}, isFirst ? 429 : 200, { 'retry-after': 500 }),
  );
  assert.deepEqual([await run(), gapAfter(0) >= 500], ['200', true]);
});

test('a scraper with a cache fetches its page once', async (t) => {
  const { run, requests } = await stage(t, 'fileCache', (_request, response) => response.end('<title>Parts</title>'));
  assert.deepEqual([await run(), await run(), requests.length], ['Parts 1', 'Parts 0', 1]);
});

test("a Worker's own cache keeps a page that forbids caching", async (t) => {
  const headers = { 'cache-control': 'no-store', 'set-cookie': 'id=1', vary: '*' };
  const worker = await startWorker(t, sampleWith('caches.open'), () => new Response('page', { headers }));
  for (const attempts of [1, 0]) {
    assert.deepEqual(await (await worker.dispatchFetch('http://worker.test/')).json(), { value: 'page', attempts });
  }
});
