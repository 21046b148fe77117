// What a shared list costs in CPU and in Redis's memory, beside other ways to share a list.

import { startRedis } from '../js-tests/support/redis.js';
import { CLIENTS, hasScrapy } from './shared-list/clients.js';
import { withFileServer } from './support/files.js';
import { isolated } from './support/isolated.js';
import { median, number, table } from './support/report.js';
import { scoped } from './support/scoped.js';

export const packages = ['bullmq', 'ioredis'];

const [PAGE_BYTES, ROUNDS] = [2048, 3];
const [CLIENTS_MODULE, SCALE_MODULE] = ['clients', 'scale'].map((name) =>
  import.meta.resolve(`./shared-list/${name}.js`),
);

/** @type {(module: string, name: string, ...args: unknown[]) => Promise<any>} */
const onNewRedis = (module, name, ...args) =>
  scoped(async (scope) => isolated(module, name, (await startRedis(scope)).url, ...args));

/** @type {(origin: string) => Promise<string>} */
async function cpuTable(origin) {
  const names = Object.keys(CLIENTS).filter((name) => name !== 'scrapy-redis' || hasScrapy);
  const runs = new Map(names.map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, list] of runs) list.push(await onNewRedis(CLIENTS_MODULE, 'recordsPerCpuSecond', name, origin));
  }
  const rates = [...runs].map(([name, list]) => [name, median(list)]);
  const rows = rates.map(([name, rate]) => [name, number(rate), `${number(rate / rates[0][1], 2)} ×`]);
  return table(['One process', 'Records for each CPU second', 'Against a local list'], rows);
}

/** @returns {Promise<string>} */
async function scaleTable() {
  const rows = [];
  for (const items of [100_000, 1_000_000]) {
    const { addMs, collectMs, redisMicroseconds, waitingBytes, doneBytes } = await onNewRedis(
      SCALE_MODULE,
      'atScale',
      items,
    );
    const [times, sizes] = [[addMs, collectMs].map((ms) => `${number(ms / 1000, 1)} s`), [waitingBytes, doneBytes]];
    rows.push([
      number(items),
      ...times,
      `${number(redisMicroseconds)} µs`,
      ...sizes.map((bytes) => `${number(bytes)} bytes`),
    ]);
  }
  return table(
    ['URLs', 'Adding', 'Collecting', "Redis's CPU for each URL", 'Each waiting URL', 'Each finished URL'],
    rows,
  );
}

/** @returns {Promise<string>} */
async function pauseTable() {
  const rows = [];
  for (const items of [0, 1000, 100_000]) {
    const { healthyMs, requests, commands } = await onNewRedis(SCALE_MODULE, 'besidePause', items);
    rows.push([number(items), `${number(healthyMs / 1000, 1)} s`, requests, items > 0 ? number(commands) : '']);
  }
  const figures = ['Time for the other hosts', 'Requests inside the pause', 'Redis commands a second in the pause'];
  return table(["A paused host's items", ...figures], rows);
}

/** @returns {Promise<string>} */
export async function measure() {
  return [await withFileServer(PAGE_BYTES, cpuTable), await scaleTable(), await pauseTable()].join('\n\n');
}
