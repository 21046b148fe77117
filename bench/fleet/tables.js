import { setTimeout as sleep } from 'node:timers/promises';
import {
  averageRate,
  busiest,
  merged,
  runFleet,
  startDenoFleet,
  startNodeFleet,
  startWorkerdFleet,
} from '../../js-tests/stores/fleet.js';
import { serveOnePause } from '../../js-tests/stores/pause.js';
import { startRedis } from '../../js-tests/support/redis.js';
import { startNginx } from '../support/nginx.js';
import { startOrigin } from '../support/origin.js';
import { median, number, percent, table } from '../support/report.js';
import { scoped } from '../support/scoped.js';

/**
 * @typedef {import('../support/scoped.js').Scope} Scope
 * @typedef {{ name: string, members: { url: string }[], plan: { redisUrl?: string, alone?: boolean } }} Fleet
 * @typedef {(string | number)[]} Row
 */

const CEILING = { perHost: { requestsPerSecond: 40 } };
/** Members book a few turns in a row, so a 429 is tried at each place in such a row. */
const REFUSED_REQUESTS = [20, 21, 22, 23];
const HIDDEN_LIMIT = { perSecond: 50, burst: 10, status: 429 };
const HIDDEN_LIMIT_JOBS = 400;
const HIDDEN_LIMIT_RUNS = 20;
const STORE_OUTAGE = { processes: 24, jobs: 960, perSecond: 20, afterMs: 20_000, forMs: 5000, watchMs: 10_000 };
const OUTAGE = { afterMs: 0, forMs: 10_000, announced: false };
const OUTAGE_JOBS = 160;

/** Gives the members' logs and the requests that the server saw, and stops the server. */
async function work({ members, plan }, server, more) {
  try {
    const logs = await runFleet(members, { ...plan, url: server.url, ...more }).finished;
    return { logs, requests: await server.requests() };
  } finally {
    await server.stop();
  }
}

/** @type {(logs: object[]) => number} */
const delivered = (logs) => merged(logs, 'calls').filter((call) => call.reason === 'ok').length;

/** @type {(logs: object[]) => number} */
const tripsPerRequest = (logs) => merged(logs, 'exchanges').length / merged(logs, 'sends').length;

/**
 * From the arrival of a 429 to the last request that starts before its pause ends.
 * @type {(fleet: Fleet, scope: Scope, refusedIndex: number) => Promise<number>}
 */
async function lastStartMs({ members, plan }, scope, refusedIndex) {
  const { url, pause } = await serveOnePause(scope, refusedIndex, 1);
  const sends = merged(await runFleet(members, { ...plan, url, forMs: 2000, options: CEILING }).finished, 'sends');
  const refusedAt = sends.find(({ status }) => status === 429).endedAt;
  return Math.max(0, sends.findLast(({ at }) => at < pause.endsAt).at - refusedAt);
}

/** @type {(fleet: Fleet, scope: Scope) => Promise<Row>} */
async function ceilingRow(fleet, scope) {
  const { logs } = await work(fleet, await startOrigin('healthy'), { forMs: 5000, options: CEILING });
  const [most, average] = [busiest, averageRate].map((figure) => figure(merged(logs, 'sends')));

  const lastMs = Math.max(...(await Promise.all(REFUSED_REQUESTS.map((index) => lastStartMs(fleet, scope, index)))));
  return [fleet.name, number(most), number(average, 1), `${number(lastMs)} ms`, number(tripsPerRequest(logs), 2)];
}

/** @type {(redisUrl: string) => Promise<string>} */
async function ceilingTable(redisUrl) {
  const rows = [];
  for (const [name, start, plan] of [
    ['Node, Redis', startNodeFleet, { redisUrl }],
    ['workerd, Durable Object', startWorkerdFleet, {}],
    ['Deno, KV', startDenoFleet, {}],
    ['Node, no store', startNodeFleet, { alone: true }],
  ]) {
    rows.push(await scoped(async (scope) => ceilingRow({ name, members: await start(scope, 4), plan }, scope)));
  }
  const figures = ['most in any second', 'average a second', 'last start after a 429', 'round trips per request'];
  return table(['4 members, each with `requestsPerSecond: 40`', ...figures], rows);
}

/** @type {(fleet: Fleet, runs: number) => Promise<{ row: Row, logs: object[] }>} */
async function hiddenLimit(fleet, runs) {
  const [plan, all] = [{ jobs: HIDDEN_LIMIT_JOBS / fleet.members.length, lanes: 8 }, []];
  while (all.length < runs) all.push(await work(fleet, await startNginx(HIDDEN_LIMIT), plan));
  const perJob = (count) => all.reduce((sum, run) => sum + count(run), 0) / runs / HIDDEN_LIMIT_JOBS;
  const idealMs = (1000 * (HIDDEN_LIMIT_JOBS - HIDDEN_LIMIT.burst)) / HIDDEN_LIMIT.perSecond;
  const times = all.map(({ requests }) => (requests.at(-1).at - requests[0].at) / idealMs);
  const row = [
    fleet.name,
    runs,
    percent(perJob(({ logs }) => delivered(logs))),
    number(
      perJob(({ requests }) => requests.length),
      3,
    ),
    ...[median(times), Math.max(...times)].map((time) => `${number(time, 2)} ×`),
  ];
  return { row, logs: all[0].logs };
}

/** @type {(scope: Scope) => Promise<string>} */
async function storeOutageTable(scope) {
  const { processes, jobs, perSecond, afterMs, forMs, watchMs } = STORE_OUTAGE;
  const [redis, members] = [await startRedis(scope), await startNodeFleet(scope, processes)];
  const server = await startNginx({ ...HIDDEN_LIMIT, perSecond });
  const working = work({ members, plan: { redisUrl: redis.url } }, server, { jobs: jobs / processes, lanes: 4 });
  await sleep(afterMs);
  const killedAt = Date.now();
  await redis.kill();
  await sleep(forMs);
  await redis.start();
  const { logs, requests } = await working;
  const refusals = (from) =>
    requests.filter(({ at, status }) => status === 429 && at >= from && at < from + watchMs).length;
  const time = `${number((requests.at(-1).at - requests[0].at) / 1000, 1)} s`;
  return table(
    [
      `A hidden limit of ${perSecond} a second, ${jobs} jobs`,
      'delivered',
      'refusals in the 10 s before',
      'in the next 10 s',
      'time',
    ],
    [
      [
        `${processes} processes, Redis down for 5 s`,
        percent(delivered(logs) / jobs),
        refusals(killedAt - watchMs),
        refusals(killedAt),
        time,
      ],
    ],
  );
}

/** @type {(fleet: Fleet) => Promise<Row>} */
async function outageRow(fleet) {
  const plan = { jobs: OUTAGE_JOBS / fleet.members.length, lanes: 8 };
  const { logs, requests } = await work(fleet, await startOrigin('outage', OUTAGE), plan);
  const failedMs = requests.filter(({ status }) => status === 503).map(({ at }) => at - requests[0].at);
  const early = failedMs.filter((ms) => ms < 1000).length;
  return [
    fleet.name,
    percent(delivered(logs) / OUTAGE_JOBS),
    early,
    failedMs.length - early,
    `${number((requests.at(-1).at - requests[0].at) / 1000, 1)} s`,
  ];
}

/** @type {(redisUrl: string, scope: Scope) => Promise<string[]>} */
async function tablesOfEight(redisUrl, scope) {
  const members = await startNodeFleet(scope, 8);
  const shared = { name: '8 processes, Redis', members, plan: { redisUrl } };
  const unshared = { name: '8 processes, no store', members, plan: { alone: true } };
  const single = { name: '1 process, no store', members: members.slice(0, 1), plan: { alone: true } };

  const limited = [await hiddenLimit(shared, HIDDEN_LIMIT_RUNS), await hiddenLimit(unshared, 1)];
  // Together, since they mostly wait.
  const outages = await Promise.all([shared, unshared, single].map(outageRow));

  const loads = [["nginx's hidden limit, as above", limited[0].logs]];
  for (const requestsPerSecond of [10, 40, 400, undefined]) {
    const plan = { forMs: requestsPerSecond === 10 ? 8000 : 4000, options: { perHost: { requestsPerSecond } } };
    const name = requestsPerSecond ? `\`requestsPerSecond: ${requestsPerSecond}\`` : 'no limit';
    loads.push([name, (await work(shared, await startOrigin('healthy'), plan)).logs]);
  }

  return [
    table(
      [
        `nginx's hidden limit, ${number(HIDDEN_LIMIT_JOBS)} jobs`,
        'runs',
        'delivered',
        'requests per job',
        'median time over the ideal',
        'worst',
      ],
      limited.map(({ row }) => row),
    ),
    table(
      [`A 10 s outage, ${OUTAGE_JOBS} jobs`, 'delivered', 'requests in its first second', 'in the other nine', 'time'],
      outages,
    ),
    table(
      ['8 processes contending on Redis', 'requests a second', 'round trips per request'],
      loads.map(([name, logs]) => [
        name,
        number(averageRate(merged(logs, 'sends')), 1),
        number(tripsPerRequest(logs), 2),
      ]),
    ),
  ];
}

/** @returns {Promise<string>} */
export function allTables() {
  return scoped(async (scope) => {
    const { url } = await startRedis(scope);
    return [await ceilingTable(url), ...(await tablesOfEight(url, scope)), await scoped(storeOutageTable)].join('\n\n');
  });
}
