// What can go wrong around a fleet of real processes on a real Redis. Each step waits for a condition, not for a time.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { redisServer, startRedis } from '../support/redis.js';
import { play, serve } from '../support/server.js';
import { assertPauseHeld } from './assertions.js';
import { merged, runFleet, startNodeFleet, startNodeMember } from './fleet.js';
import { serveOnePause } from './pause.js';
import { connect } from './redis-clients.js';
import { until } from './until.js';

const { skip } = redisServer;
const perHost = { requestsPerSecond: 20 };
const ONE_CALL = { lanes: 1, jobs: 1 };

const everyMember = (run, condition) => until(async () => (await run.peek()).every(condition), String(condition));
const reasons = (logs) => [...new Set(merged(logs, 'calls').map((call) => call.reason))];

/** A call that cannot wait, which tells what its member knows of a pause. */
async function askOnce(member, plan) {
  const options = { attempts: 1, maxWaitMs: 5000 };
  const [log] = await runFleet([member], { ...plan, ...ONE_CALL, options }).finished;
  return { ...log.calls[0], storeErrors: log.storeErrors };
}

test('a fleet on Redis', { skip, concurrency: 3 }, async (t) => {
  const members = await startNodeFleet(t, 2);
  const cases = [];
  const check = (name, run) => cases.push(t.test(name, run));

  const troubles = { 'killed and restarted': ['kill', 'start'], 'frozen and thawed': ['freeze', 'thaw'] };
  for (const [name, [harm, heal]] of Object.entries(troubles)) {
    check(`goes on while Redis is ${name}, says so, and then shares again`, async (t) => {
      const redis = await startRedis(t);
      const { url, pause, refuseNext } = await serveOnePause(t, undefined, 2);
      const options = { perHost, attempts: 1, budgetMs: 10_000 };
      const run = runFleet(members, { url, redisUrl: redis.url, lanes: 2, options });
      const sharesSince = (time) => (log) => log.exchanges.some(({ at, written }) => at > time && written);

      await everyMember(run, sharesSince(0));
      await redis[harm]();
      await everyMember(run, ({ storeErrors }) => storeErrors.length > 0);
      const harmedAt = Date.now();
      await everyMember(run, ({ calls }) => calls.filter(({ at }) => at > harmedAt).length >= 10);
      await redis[heal]();
      await everyMember(run, sharesSince(Date.now()));
      const troubled = await run.peek();
      refuseNext();
      await until(() => Date.now() > pause.endsAt);
      const logs = await run.stop();

      assert.deepEqual(reasons(troubled), ['ok']);
      for (const { fault, host } of merged(logs, 'storeErrors')) assert.deepEqual([fault, host], ['unavailable', url]);
      assertPauseHeld(
        logs.map((log, index) => ({ ...log, storeErrors: log.storeErrors.slice(troubled[index].storeErrors.length) })),
        pause,
      );
    });
  }

  check('has a waiting member write a pause again when a restart has lost it', async (t) => {
    const redis = await startRedis(t);
    const { url, requests } = await serve(t, play([429, { 'retry-after': 40 }]));
    const [plan, doomed] = [{ url, redisUrl: redis.url }, await startNodeMember(t)];
    const admin = await connect.ioredis(t, redis.url);
    runFleet([doomed], { ...plan, options: { perHost: { concurrency: 1 } } });
    await until(() => admin.exists(`forbear:${url}`));
    await redis.kill();
    await redis.start();
    await until(() => admin.exists(`forbear:${url}`));
    assert.equal((await askOnce(members[0], plan)).reason, 'deferred');
    assert.equal(requests.length, 1);
  });

  check('is not wedged by a member that is killed while it holds a probe', async (t) => {
    const [redis, doomed] = [await startRedis(t), await startNodeMember(t)];
    let state = 'down';
    const { url, requests } = await serve(t, (_request, response, index) => {
      // By then the outage is known, and requests are single probes.
      if (state === 'down' && index >= 12) state = 'holding';
      if (state !== 'holding') response.writeHead(state === 'down' ? 503 : 200).end();
    });
    const plan = { url, redisUrl: redis.url, lanes: 8 };
    runFleet([doomed], plan);
    await until(() => state === 'holding');
    doomed.kill();
    state = 'up';
    const probe = requests[12];
    const logs = await runFleet(members, { ...plan, jobs: 8 }).finished;
    assert.deepEqual(reasons(logs), ['ok']);
    assert.ok(requests[13].at - probe.at > 1000, 'the others did not wait for the probe');
  });

  check('neither shortens nor stretches a pause for members whose clocks are 30 s off', async (t) => {
    const redis = await startRedis(t);
    const errors = [-30_000, 30_000];
    const skewed = await Promise.all(errors.map((clockErrorMs) => startNodeMember(t, { clockErrorMs })));
    const all = [...skewed, members[0]];
    for (const writer of all) {
      const { url, pause, requests } = await serveOnePause(t, 0, 120);
      const plan = { url, redisUrl: redis.url };
      const refused = await askOnce(writer, plan);
      for (const [index, reader] of all.entries()) {
        const { reason, nextEligibleAt, at, endedAt } = await askOnce(reader, plan);
        const lateMs = nextEligibleAt - (errors[index] ?? 0) - pause.endsAt;
        // The clocks are compared over round trips, so an error can be as long as the two calls took.
        const slackMs = refused.endedAt - refused.at + (endedAt - at);
        assert.equal(reason, 'deferred');
        assert.ok(lateMs >= -slackMs && lateMs < 1000 + 2 * slackMs, `the pause ends ${lateMs} ms late`);
      }
      assert.equal(requests.length, 1);
    }
  });

  await Promise.all(cases);
});
