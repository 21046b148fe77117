import assert from 'node:assert/strict';
import { test } from 'node:test';
import { chromium, filesIn, startChromium } from '../support/browsers.js';
import { testsFolder } from '../support/programs.js';
import { play, serve } from '../support/server.js';

const LIBRARY = '/node_modules/forbear/pkg/index.js';

test('in a page', { skip: chromium.skip }, async (t) => {
  const browser = await startChromium(t);

  /** A page with the package as `forbear`, at an origin where /busy answers 503 once. */
  async function open(t, headers) {
    const site = await serve(t, (request, response) => {
      const visits = site.requests.filter(({ url }) => url === request.url).length;
      if (request.url === '/') {
        response.writeHead(200, { 'content-type': 'text/html', ...headers });
        response.end('<!doctype html><script type="module" src="/main.js"></script>');
      } else if (request.url === '/main.js') {
        response.writeHead(200, { 'content-type': 'text/javascript' });
        // A script of the page's own, since what the debugger evaluates is exempt from its policy.
        response.end(`import * as forbear from '${LIBRARY}';
          globalThis.forbear = forbear;
          globalThis.firstCall = forbear.retryGet(() => new Response()).then(() => 'it ran', String);`);
      } else if (request.url === '/busy') response.writeHead(visits > 1 ? 200 : 503).end('part');
      else filesIn(testsFolder)(request, response);
    });
    const page = await browser.newPage();
    await page.goto(site.url);
    return page;
  }

  await t.test('a policy that blocks wasm gets an error that names the fix, and the fix works', async (t) => {
    const firstCallUnder = async (policy) =>
      (await open(t, { 'content-security-policy': policy })).evaluate(() => globalThis.firstCall);
    assert.match(await firstCallUnder("script-src 'self'"), /add 'wasm-unsafe-eval' to script-src/);
    assert.equal(await firstCallUnder("script-src 'self' 'wasm-unsafe-eval'"), 'it ran');
  });

  await t.test("a relative URL is resolved against the page's", async (t) => {
    const page = await open(t);
    const { value, outcome } = await page.evaluate(() => forbear.createClient().request('busy'));
    assert.deepEqual([value, outcome.attempts, outcome.url], ['part', 2, `${page.url()}busy`]);
  });

  await t.test("another origin's Retry-After counts only if it is exposed", async (t) => {
    const page = await open(t);
    async function reasonWith(headers) {
      const { url } = await serve(t, play([429, { 'retry-after': '3600', ...headers }]));
      const options = { attempts: 2, backoff: { baseMs: 2 } };
      const { outcome } = await page.evaluate(
        ([url, options]) => forbear.createClient(options).request(url),
        [url, options],
      );
      return [outcome.reason, outcome.category];
    }
    const allowed = { 'access-control-allow-origin': '*' };
    assert.deepEqual(await reasonWith({}), ['attempt-limit', 'network']);
    assert.deepEqual(await reasonWith(allowed), ['attempt-limit', 'rate-limited']);
    assert.deepEqual(await reasonWith({ ...allowed, 'access-control-expose-headers': 'retry-after' }), [
      'deferred',
      'rate-limited',
    ]);
  });

  await t.test('the package runs in a dedicated worker', async (t) => {
    const page = await open(t);
    const value = await page.evaluate((library) => {
      const source = `import { createClient } from '${location.origin}${library}';
        postMessage((await createClient().request('${location.origin}/busy')).value);`;
      const worker = new Worker(URL.createObjectURL(new Blob([source], { type: 'text/javascript' })), {
        type: 'module',
      });
      return new Promise((onmessage, onerror) => Object.assign(worker, { onmessage, onerror })).then(
        ({ data }) => data,
      );
    }, LIBRARY);
    assert.equal(value, 'part');
  });
});
