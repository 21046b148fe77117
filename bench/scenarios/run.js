// One client through one scenario: a new server, a new client process, and the server's count of requests.

import { setTimeout as sleep } from 'node:timers/promises';
import { isolated } from '../support/isolated.js';
import { startOrigin } from '../support/origin.js';
import { CLIENTS } from './clients.js';

/**
 * @typedef {object} Figures
 * @property {number} delivered the share of jobs
 * @property {number} perJob requests
 * @property {number} seconds from the first job's start to the last one's end
 * @property {number} slowestJobMs
 * @property {number} withoutOutcome jobs for which forbear reported none
 * @property {number} inPause requests
 */

/** A request that arrives this soon after a pause was announced may have left before that could be read. */
const IN_FLIGHT_MS = 10;

/**
 * @param {import('./list.js').Scenario} scenario
 * @param {string} client
 * @returns {Promise<{ figures: Figures, requests: import('../support/origin.js').SeenRequest[] }>}
 */
export async function runScenario({ start, load, pauseMs = 0 }, client) {
  const [server, warmUp] = await Promise.all([start(), startOrigin('healthy')]);
  try {
    const done = await isolated(import.meta.url, 'work', client, load, server.url, warmUp.url);
    const requests = await server.requests();
    const [first] = requests;
    const inPause = requests.filter(({ at }) => at > first.answeredAt + IN_FLIGHT_MS && at < first.at + pauseMs).length;
    return { figures: { ...done, perJob: requests.length / load.jobs, inPause }, requests };
  } finally {
    await Promise.all([server.stop(), warmUp.stop()]);
  }
}

/**
 * @param {string} client
 * @param {import('./list.js').Load} load
 * @param {string} url
 * @param {string} warmUpUrl another host, so that the client's code is loaded and it has learned nothing
 * @returns {Promise<Omit<Figures, 'perJob' | 'inPause'>>}
 */
export async function work(client, { jobs, workers, perSecond }, url, warmUpUrl) {
  let [outcomes, delivered, slowestJobMs, next] = [0, 0, 0, 0];
  const get = await CLIENTS[client]((event) => {
    if (event.type === 'done' && event.outcome.url.startsWith(`${url}/`)) outcomes++;
  });
  for (let count = 0; count < 5; count++) await get(warmUpUrl);

  async function job(index) {
    const start = performance.now();
    if (await get(`${url}/${index}`).catch(() => false)) delivered++;
    slowestJobMs = Math.max(slowestJobMs, performance.now() - start);
  }
  async function worker() {
    while (next < jobs) await job(next++);
  }
  const arrival = (_, index) => sleep((index * 1000) / perSecond).then(() => job(index));

  const start = performance.now();
  await Promise.all(workers ? Array.from({ length: workers }, worker) : Array.from({ length: jobs }, arrival));
  const seconds = (performance.now() - start) / 1000;
  return { delivered: delivered / jobs, seconds, slowestJobMs, withoutOutcome: jobs - outcomes };
}
