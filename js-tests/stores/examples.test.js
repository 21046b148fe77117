import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Queue } from 'bullmq';
import { root, runProgram } from '../support/programs.js';
import { redisServer, startRedis } from '../support/redis.js';
import { modules, offline, projectFrom, startWorkerd, workerFrom } from '../support/runtimes.js';
import { serve } from '../support/server.js';
import { connect } from './redis-clients.js';
import { until } from './until.js';

/** Longer than the examples' `maxWaitMs`. */
const PAUSE_SECONDS = 4;
const PATHS = ['/1', '/2', '/3', '/4', '/5', '/missing'];

/** Its first answer is a pause. */
function serveCatalog(t) {
  return serve(t, ({ url }, response, index) => {
    if (index === 0) response.writeHead(429, { 'retry-after': PAUSE_SECONDS }).end();
    else response.writeHead(url === '/missing' ? 404 : 200).end(JSON.stringify({ path: url }));
  });
}

function assertOneRequestEachAfterThePause([refused, ...rest]) {
  assert.deepEqual(rest.map(({ url }) => url).sort(), PATHS);
  assert.ok(rest[0].at - refused.at >= PAUSE_SECONDS * 1000);
}

describe('the examples for queues', { concurrency: true }, () => {
  test('BullMQ workers delay jobs until a pause ends', { skip: redisServer.skip }, async (t) => {
    const [redis, catalog] = [await startRedis(t), await serveCatalog(t)];
    const cwd = projectFrom(t, join(root, 'examples', 'bullmq'), ['bullmq', 'ioredis']);
    const env = { ...process.env, REDIS_URL: redis.url };
    const queue = new Queue('records', { connection: await connect.ioredis(t, redis.url) }).on('error', () => {});
    const workers = [0, 1].map(() => spawn(process.execPath, ['worker.js'], { cwd, env }));
    t.after(() => workers.map((worker) => worker.kill('SIGKILL')));
    async function enqueue(paths) {
      const urls = paths.map((path) => catalog.url + path);
      assert.equal((await runProgram(process.execPath, ['enqueue.js', ...urls], { cwd, env })).code, 0);
    }

    await until(async () => (await queue.getWorkersCount()) === 2);
    await enqueue(PATHS.slice(0, 1));
    await until(() => queue.getDelayedCount());
    await enqueue(PATHS.slice(1));
    await until(async () => (await queue.getCompletedCount()) + (await queue.getFailedCount()) === PATHS.length);

    assertOneRequestEachAfterThePause(catalog.requests);
    const [missing] = await queue.getFailed();
    assert.equal(JSON.parse(missing.failedReason).category, 'not-found');
    const first = await queue.getJob('1');
    assert.deepEqual([first.attemptsStarted, first.attemptsMade], [2, 1]);

    const exits = workers.map((worker) => once(worker, 'exit'));
    const outputs = workers.map((worker) => worker.stdout.toArray());
    for (const worker of workers) worker.kill();
    const lines = (await Promise.all(outputs)).flat().join('').trim().split('\n');
    assert.deepEqual(lines.map((line) => JSON.parse(line).value.path).sort(), PATHS.slice(0, -1));
    for (const [code] of await Promise.all(exits)) assert.equal(code, 0);
  });

  test("wrangler accepts the Queues consumer's configuration", async (t) => {
    const cwd = projectFrom(t, join(root, 'examples', 'worker'));
    const args = [join(modules, 'wrangler', 'bin', 'wrangler.js'), 'deploy', '--dry-run', '-c', 'queue.wrangler.json'];
    // A home of its own keeps wrangler from the user's account and settings.
    const built = await runProgram(process.execPath, args, {
      cwd,
      env: { ...offline, HOME: cwd, XDG_CONFIG_HOME: cwd },
    });
    assert.deepEqual([built.code, built.stderr], [0, ''], built.stdout);
    assert.match(built.stdout, /HostCoordinator/);
  });

  test('the Queues consumer retries messages when a pause ends', async (t) => {
    const catalog = await serveCatalog(t);
    const folder = join(root, 'examples', 'worker');
    const config = JSON.parse(readFileSync(join(folder, 'queue.wrangler.json'), 'utf8'));
    const [{ name, class_name }] = config.durable_objects.bindings;
    const [{ queue, max_batch_size }] = config.queues.consumers;
    const { miniflare } = await startWorkerd(t, {
      ...(await workerFrom(join(folder, config.main))),
      compatibilityDate: config.compatibility_date,
      durableObjects: { [name]: { className: class_name, useSQLite: true } },
      kvNamespaces: config.kv_namespaces.map(({ binding }) => binding),
      queueProducers: { JOBS: queue },
      // A message that came back before its time would be dropped.
      queueConsumers: { [queue]: { maxBatchSize: max_batch_size, maxBatchTimeout: 0, maxRetries: 1 } },
    });
    const [jobs, records] = [await miniflare.getQueueProducer('JOBS'), await miniflare.getKVNamespace('RECORDS')];
    const send = (paths) => jobs.sendBatch(paths.map((path) => ({ body: { id: path, url: catalog.url + path } })));

    await send(PATHS.slice(0, 1));
    await until(() => catalog.requests.length > 0);
    // Time for the consumer to read the answer, on the slowest machine.
    await sleep(1000);
    await send(PATHS.slice(1));
    await until(async () => (await records.list()).keys.length === PATHS.length);

    assertOneRequestEachAfterThePause(catalog.requests);
    assert.deepEqual((await records.get('/1', 'json')).value, { path: '/1' });
    assert.equal((await records.get('/missing', 'json')).outcome.category, 'not-found');
  });
});
