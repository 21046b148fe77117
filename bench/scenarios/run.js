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
 * @property {number} latencyMs the server's mean
 * @property {number} inPause requests
 */

/** A request that arrives this soon after a pause was announced may have left before that could be read. */
const IN_FLIGHT_MS = 10;

/**
 * @param {import('./list.js').Scenario} scenario
 * @param {string} client
 * @returns {Promise<{ figures: Figures, requests: import('../support/origin.js').SeenRequest[] }>}
 */
export async function runScenario({ start, load, budgetMs, told, pauseMs = 0 }, client) {
  const [server, warmUp] = await Promise.all([start(), startOrigin('healthy')]);
  try {
    const done = await isolated(import.meta.url, 'work', client, { budgetMs, told }, load, server.url, warmUp.url);
    const requests = await server.requests();
    const [first] = requests;
    const inPause = requests.filter(({ at }) => at > first.answeredAt + IN_FLIGHT_MS && at < first.at + pauseMs).length;
    const latencyMs = requests.reduce((sum, { at, answeredAt = at }) => sum + answeredAt - at, 0) / requests.length;
    return { figures: { ...done, latencyMs, perJob: requests.length / load.jobs, inPause }, requests };
  } finally {
    await Promise.all([server.stop(), warmUp.stop()]);
  }
}

/**
 * @param {string} client
 * @param {import('./clients.js').Setup} setup
 * @param {import('./list.js').Load} load
 * @param {string} url
 * @param {string} warmUpUrl another host, so that the client's code is loaded and it has learned nothing
 * @returns {Promise<Pick<Figures, 'delivered' | 'seconds'>>}
 */
export async function work(client, setup, { jobs, workers, perSecond, followsLinks, searchEvery }, url, warmUpUrl) {
  const get = await CLIENTS[client](setup);
  for (let count = 0; count < 5; count++) await get(warmUpUrl);

  const pathOf = (_, index) => (searchEvery && index % searchEvery === 0 ? `/search/${index}` : `/${index}`);
  const paths = Array.from({ length: followsLinks ? 1 : jobs }, pathOf);
  let [delivered, taken, running] = [0, 0, 0];
  async function job() {
    running++;
    const text = await get(url + paths[taken++]).catch(() => {});
    if (text !== undefined) delivered++;
    paths.push(...(text?.match(/(?<=href=")[^"]+/g) ?? []));
    running--;
  }
  async function worker() {
    while (taken < paths.length || running > 0) await (taken < paths.length ? job() : sleep(5));
  }
  const arrival = (_, index) => sleep((index * 1000) / perSecond).then(job);

  const start = performance.now();
  await Promise.all(workers ? Array.from({ length: workers }, worker) : Array.from({ length: jobs }, arrival));
  return { delivered: delivered / jobs, seconds: (performance.now() - start) / 1000 };
}
