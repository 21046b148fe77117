// Four real processes or isolates on each real store.
//
// A busy machine must not fail these. So times are taken at each sender's transport, nothing has to be quick, and the
// rates that a fleet reaches are left to the benchmark.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { redisServer, startRedis } from '../support/redis.js';
import { serve } from '../support/server.js';
import { assertCeiling, assertPauseHeld } from './assertions.js';
import { merged, runFleet, startDenoFleet, startNodeFleet, startWorkerdFleet } from './fleet.js';
import { serveOnePause } from './pause.js';
import { until } from './until.js';

const SIZE = 4;
const PACED = { requestsPerSecond: 40 };

const fleets = {
  Redis: async (t) => ({ redisUrl: (await startRedis(t)).url, members: await startNodeFleet(t, SIZE) }),
  'a Durable Object': async (t) => ({ members: await startWorkerdFleet(t, SIZE) }),
  'Deno KV': async (t) => ({ members: await startDenoFleet(t, SIZE) }),
};

/** A fleet promises nothing while its store is silent, so a run in which the machine stalled that long is repeated. */
async function undisturbed(run, triesLeft = 2) {
  const result = await run();
  const stalled = merged(result.logs, 'storeErrors').some(({ cause }) => cause?.name === 'TimeoutError');
  return stalled && triesLeft > 0 ? undisturbed(run, triesLeft - 1) : result;
}

for (const [name, start] of Object.entries(fleets)) {
  test(`a fleet on ${name}`, { skip: name === 'Redis' && redisServer.skip }, async (t) => {
    const { members, redisUrl } = await start(t);

    await t.test('keeps to one ceiling', async (t) => {
      const { logs } = await undisturbed(async () => {
        const { url } = await serve(t, (_request, response) => response.end());
        return { logs: await runFleet(members, { url, redisUrl, jobs: 30, options: { perHost: PACED } }).finished };
      });
      assert.equal(merged(logs, 'calls').filter((call) => call.reason === 'ok').length, SIZE * 30);
      assertCeiling(logs, 44);
    });

    const waiting = { 'for their turn': PACED, 'for a slot': { concurrency: 1 } };
    for (const [what, perHost] of Object.entries(waiting)) {
      await t.test(`stops for one member's pause, with calls waiting ${what}`, async (t) => {
        const { logs, pause } = await undisturbed(async () => {
          const { url, requests, pause } = await serveOnePause(t, 20, 2);
          const run = runFleet(members, { url, redisUrl, options: { perHost, attempts: 1 } });
          await until(() => Date.now() > pause.endsAt);
          const sent = requests.length;
          await until(() => requests.length > sent + SIZE);
          return { logs: await run.stop(), pause };
        });
        assertPauseHeld(logs, pause);
      });
    }
  });
}

test('a fleet spends one quota between its members', { skip: redisServer.skip }, async (t) => {
  const { members, redisUrl } = await fleets.Redis(t);
  let left = 60;
  const { url, requests } = await serve(t, (_request, response) => {
    const headers = { 'ratelimit-limit': 60, 'ratelimit-remaining': Math.max(--left, 0), 'ratelimit-reset': 3600 };
    response.writeHead(left < 0 ? 429 : 200, headers).end();
  });
  const plan = { url, redisUrl, options: { attempts: 1, maxWaitMs: 10_000 } };
  // The first call learns of the quota, and the second books from it, which tells the store.
  await runFleet(members.slice(0, 1), { ...plan, jobs: 2, lanes: 1 }).finished;
  const logs = await runFleet(members, { ...plan, jobs: 30 }).finished;
  assert.equal(requests.length, 60);
  assert.equal(merged(logs, 'calls').filter((call) => call.reason === 'deferred').length, SIZE * 30 - 58);
});
