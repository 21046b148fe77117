// Under Node, the successes that arrive together are handled together.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient } from 'forbear';
import { runScript } from '../support/programs.js';
import { serve } from '../support/server.js';
import { open } from './transport.js';

const refuse = (response) => response.writeHead(429, { 'retry-after': '3600' }).end();

/** Makes four calls, two at a time, and gives how many were sent and how many succeeded. */
async function fourCalls(fetch, url, onResponse) {
  let sent = 0;
  const counted = (...parts) => ++sent && fetch(...parts).finally(onResponse);
  const client = createClient({ fetch: counted, maxWaitMs: 60_000, perHost: { concurrency: 2, adaptive: false } });
  const results = await Promise.all(Array.from({ length: 4 }, () => client.request(url)));
  return [sent, results.filter(({ ok }) => ok).length];
}

test('a refusal that arrives just after a success is known before the next request leaves', async (t) => {
  for (const fetch of [globalThis.fetch, open(t).fetch]) {
    const held = [];
    const { url } = await serve(t, (_, response) => {
      if (held.push(response) > 2) return response.end();
      if (held.length < 2) return;
      held[0].end('bolt');
      refuse(response);
    });
    assert.deepEqual(await fourCalls(fetch, url), [2, 1]);
  }
});

test('so is one that arrives just before the end of a body', async (t) => {
  for (const fetch of [globalThis.fetch, open(t).fetch]) {
    const held = [];
    const { url } = await serve(t, (_, response) => {
      if (held.push(response) > 2) response.end();
      else if (held.length === 2) held[0].write('bo');
    });
    const finish = () => {
      if (held[0].writableEnded) return;
      refuse(held[1]);
      held[0].end('lt');
    };
    assert.deepEqual(await fourCalls(fetch, url, () => setTimeout(finish, 20)), [2, 1]);
  }
});

for (const [name, install] of Object.entries({
  'node:test':
    "const { timers } = (await import('node:test')).mock; timers.enable(); const remove = () => timers.reset();",
  sinon:
    "const clock = (await import('@sinonjs/fake-timers')).install({ toFake: ['setImmediate'] }); const remove = clock.uninstall;",
})) {
  test(`the fake timers of ${name}, gone since the import, hold no response`, async (t) => {
    const { url } = await serve(t, (_, response) => response.end('bolt'));
    const { stdout } = await runScript(`${install}
      const { createClient } = await import('forbear');
      remove();
      console.log((await createClient({ attempts: 1, budgetMs: 10_000 }).request('${url}')).value);`);
    assert.equal(stdout, 'bolt\n');
  });
}
