// A long shared list, and one with a paused host. The transport is a stub, so Redis and the client are all that is measured.

import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from 'forbear';
import { sharedList } from 'forbear/bullmq';
import { Redis } from 'ioredis';

const [HOSTS, URL_LENGTH] = [20, 60];
const [HEALTHY_ITEMS, LATENCY_MS, WATCH_SECONDS] = [6000, 20, 5];

/** One of the numbers of Redis's INFO. @type {(redis: Redis, name: string) => Promise<number>} */
export const redisFigure = async (redis, name) =>
  Number(new RegExp(`^${name}:(\\S+)`, 'm').exec(await redis.info())[1]);

/** @type {(redis: Redis) => Promise<number>} */
export const redisCpuSeconds = async (redis) =>
  (await redisFigure(redis, 'used_cpu_user')) + (await redisFigure(redis, 'used_cpu_sys'));

/** @type {(count: number, hostOf?: (index: number) => string) => Generator<string>} */
function* urls(count, hostOf = (index) => `shop${index % HOSTS}`) {
  for (let index = 0; index < count; index++) yield `https://${hostOf(index)}.test/${index}/`.padEnd(URL_LENGTH, 'p');
}

/** @type {(url: string, items: number) => Promise<Record<string, number>>} */
export async function atScale(url, items) {
  const [redis, list] = [new Redis(url), sharedList('scale', { connection: { url } })];
  await list.status();
  const emptyBytes = await redisFigure(redis, 'used_memory');
  const bytesEach = async () => ((await redisFigure(redis, 'used_memory')) - emptyBytes) / items;
  const startedAt = performance.now();
  await list.add(urls(items));
  const [addedAt, waitingBytes] = [performance.now(), await bytesEach()];
  let records = 0;
  for await (const { ok } of createClient({ fetch: async () => new Response() }).collect(list)) if (ok) records++;
  if (records !== items) throw new Error(`Only ${records} of ${items} arrived`);
  return {
    addMs: addedAt - startedAt,
    collectMs: performance.now() - addedAt,
    redisMicroseconds: (1e6 * (await redisCpuSeconds(redis))) / items,
    waitingBytes,
    doneBytes: await bytesEach(),
  };
}

/** The run waits for the pause, which lasts five minutes. @type {(url: string, items: number) => Promise<Record<string, number>>} */
export async function besidePause(url, items) {
  const [redis, list] = [new Redis(url), sharedList('pause', { connection: { url } })];
  await list.add(urls(items, () => 'paused'));
  await list.add(urls(HEALTHY_ITEMS));
  let [isPaused, requests, records] = [false, 0, 0];
  async function fetch(target) {
    const isRefused = String(target).startsWith('https://paused');
    if (isRefused && isPaused) requests++;
    await sleep(LATENCY_MS);
    isPaused ||= isRefused;
    return new Response(null, isRefused ? { status: 429, headers: { 'retry-after': '300' } } : {});
  }
  const [results, startedAt] = [createClient({ fetch, budgetMs: Infinity }).collect(list), performance.now()];
  while (records < HEALTHY_ITEMS) if ((await results.next()).value.ok) records++;
  const healthyMs = performance.now() - startedAt;
  void results.next();
  await sleep(1000);
  const before = await redisFigure(redis, 'total_commands_processed');
  await sleep(WATCH_SECONDS * 1000);
  return {
    healthyMs,
    requests,
    commands: ((await redisFigure(redis, 'total_commands_processed')) - before) / WATCH_SECONDS,
  };
}
