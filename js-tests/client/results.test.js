// What a result and the stats say of where a call went, and of what held it.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient } from 'forbear';
import { all, siteClient } from '../sites/site.js';
import { play, serve } from '../support/server.js';

test('a result has the last URL that was requested, and its outcome does not', async (t) => {
  const { url } = await serve(t, ({ url: path }, response) => {
    if (path.startsWith('/to/')) response.writeHead(302, { location: `${path.slice(3)}?key=secret` }).end();
    else response.writeHead(Number.parseInt(path.slice(1), 10)).end();
  });
  const client = createClient();
  for (const [path, last, redirected] of [
    ['/200?key=secret', '/200?key=secret', false],
    ['/to/200', '/200?key=secret', true],
    ['/to/404', '/404?key=secret', true],
  ]) {
    for (const result of [await client.request(url + path), ...(await all(client.collect([url + path])))]) {
      assert.deepEqual([result.url, result.redirected], [url + last, redirected]);
      assert.doesNotMatch(JSON.stringify(result.outcome), /secret|redirected/);
    }
  }
});

test('waitedMs counts a pause once, however many calls it held', async (t) => {
  const { url } = await serve(t, play([429, { 'retry-after': 1 }], 200));
  const client = createClient({ perHost: { concurrency: 1 } });
  const startedAt = performance.now();
  await Promise.all(Array.from({ length: 20 }, () => client.request(url)));
  const { pause, outage } = client.stats().hosts[url].waitedMs;
  assert.ok(pause > 500 && pause <= performance.now() - startedAt && outage === 0, `${pause} ms`);
});

test('a page that adds itself gets one warning, and a new id pages through it', async (t) => {
  const warn = t.mock.method(console, 'warn', () => {});
  async function pagesWith(next) {
    let page = 0;
    const { client } = siteClient(() => String(++page));
    const read = (_, { add }) => page < 5 && add(next(page));
    return (await all(client.collect(['http://a.test/first'], { read }))).length;
  }
  assert.deepEqual([await pagesWith((id) => ({ url: '/scroll', id })), warn.mock.callCount()], [5, 0]);
  assert.deepEqual([await pagesWith(() => '/scroll'), warn.mock.callCount()], [2, 1]);
  assert.match(warn.mock.calls[0].arguments[0], /\bid\b/);
});
