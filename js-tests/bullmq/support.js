import { join } from 'node:path';
import { sharedList } from 'forbear/bullmq';
import { start } from '../cli/command.js';
import { connect } from '../stores/redis-clients.js';
import { testsFolder } from '../support/programs.js';
import { startRedis } from '../support/redis.js';

export const numbers = (length) => Array.from({ length }, (_, index) => index);
export const idle = { waiting: 0, active: 0, deferred: 0, done: 0, failed: 0 };

/** A Redis, the list `parts` in it, and a plain client to look at it with. */
export async function startList(t, flags) {
  const lists = [];
  // This comes before the hook that stops Redis.
  t.after(() => Promise.all(lists.map((list) => list.close())));
  const redis = await startRedis(t, flags);
  const open = (options) => lists[lists.push(sharedList('parts', { connection: { url: redis.url }, ...options })) - 1];
  return { redis, open, list: open(), plain: await connect.ioredis(t, redis.url) };
}

export function startWorker(t, settings) {
  const script = join(testsFolder, 'bullmq', 'fixtures', 'worker.js');
  const { child, done } = start([process.execPath, script, JSON.stringify(settings)]);
  t.after(() => child.kill('SIGKILL'));
  return { child, done: done.then((ended) => ({ ...ended, lines: ended.stdout.split('\n').slice(0, -1) })) };
}

export async function drain(results) {
  const all = [];
  for await (const result of results) all.push(result);
  return all;
}
