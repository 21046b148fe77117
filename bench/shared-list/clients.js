// The ways to work through a list. Each keeps 32 requests in flight, and adding the URLs counts as its work too.

import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { Queue, Worker } from 'bullmq';
import { createClient } from 'forbear';
import { sharedList } from 'forbear/bullmq';
import { nodeTransport } from 'forbear/node';
import { Redis } from 'ioredis';
import { redisCpuSeconds } from './scale.js';

const [IN_FLIGHT, WARM_UP, PAGES] = [32, 4000, 24_000];
/** Scrapy would otherwise take most of the run. */
const SCRAPY_SHARE = 1 / 8;

export const hasScrapy = spawnSync('python3', ['-c', 'import scrapy_redis']).status === 0;

/** @typedef {{ records: number, childCpuSeconds?: number }} Work */
/** @typedef {{ client: import('forbear').Client, connection: { url: string }, name: string }} Setup */

/** @type {(results: AsyncIterable<{ ok: boolean }>) => Promise<Work>} */
async function counted(results) {
  let records = 0;
  for await (const { ok } of results) if (ok) records++;
  return { records };
}

/** @type {Record<string, (urls: string[], setup: Setup) => Promise<Work>>} */
export const CLIENTS = {
  '`collect` on an array': (urls, { client }) => counted(client.collect(urls)),
  async '`collect` on a shared list'(urls, { client, connection, name }) {
    const list = sharedList(name, { connection });
    await list.add(urls);
    return counted(client.collect(list)).finally(list.close);
  },
  async 'one BullMQ job for each URL, sent by `client.request`'(urls, { client, connection, name }) {
    const jobs = urls.map((url) => ({ name: 'page', data: url, opts: { removeOnComplete: true } }));
    const queue = new Queue(name, { connection });
    for (let from = 0; from < jobs.length; from += 1000) await queue.addBulk(jobs.slice(from, from + 1000));
    const worker = new Worker(name, async ({ data }) => (await client.request(data)).ok, {
      connection,
      concurrency: IN_FLIGHT,
    });
    let [ended, records] = [0, 0];
    await new Promise((resolve) =>
      worker.on('completed', (_job, ok) => {
        if (ok) records++;
        if (++ended === urls.length) resolve();
      }),
    );
    await Promise.all([worker.close(), queue.close()]);
    return { records };
  },
  async 'scrapy-redis'(urls, { connection, name }) {
    const args = [join(import.meta.dirname, 'spider.py'), connection.url, name, String(IN_FLIGHT)];
    return JSON.parse(execFileSync('python3', args, { input: urls.join('\n'), encoding: 'utf8' }));
  },
};

/** Redis's CPU is included. @type {(url: string, name: string, origin: string) => Promise<number>} */
export async function recordsPerCpuSecond(url, name, origin) {
  const [redis, share] = [new Redis(url), name === 'scrapy-redis' ? SCRAPY_SHARE : 1];
  const client = createClient({ fetch: nodeTransport(), perHost: { concurrency: IN_FLIGHT } });
  async function cpuSeconds() {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6 + (await redisCpuSeconds(redis));
  }
  async function run(count, folder) {
    const urls = Array.from({ length: count * share }, (_, page) => `${origin}/${folder}/${page}`);
    const before = await cpuSeconds();
    const { records, childCpuSeconds = 0 } = await CLIENTS[name](urls, { client, connection: { url }, name: folder });
    if (records !== urls.length) throw new Error(`${name} read ${records} of ${urls.length} pages`);
    return records / ((await cpuSeconds()) - before + childCpuSeconds);
  }
  await run(WARM_UP, 'warm-up');
  return run(PAGES, 'pages');
}
