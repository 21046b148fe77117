// The scenarios, and what forbear must achieve in each.

import { startNginx } from '../support/nginx.js';
import { startOrigin } from '../support/origin.js';

/**
 * @typedef {{ jobs: number, workers?: number, perSecond?: number, followsLinks?: boolean, searchEvery?: number }} Load
 * @typedef {object} Scenario
 * @property {string} key
 * @property {string} title
 * @property {() => Promise<import('../support/origin.js').Server>} start
 * @property {Load} load
 * @property {number} [budgetMs] forbear's
 * @property {import('bottleneck').ConstructorOptions} [told] the limit, for the clients that are told it
 * @property {{ delivered?: number, perJob: number, seconds: number }} targets
 * @property {number} [pauseMs] the pause that the server announces with its first answer
 * @property {boolean} [showsLatency]
 * @property {boolean} [isMostlyWaiting] so the clients can run side by side
 */

const [workers, budgetMs] = [20, 12_000];
const FIFTY_A_SECOND = { perSecond: 50, burst: 10, status: 429 };

/** @type {Scenario[]} */
export const SCENARIOS = [
  {
    key: 'express',
    title: 'Announced limit',
    start: () => startOrigin('expressRateLimit', { limit: 50, windowMs: 1000 }),
    load: { jobs: 300, workers },
    budgetMs,
    told: { minTime: 20 },
    targets: { delivered: 1, perJob: 1.01, seconds: 6.25 },
  },
  {
    key: 'minute',
    title: 'Limit by the minute',
    start: () => startOrigin('expressRateLimit', { limit: 100, windowMs: 60_000 }),
    load: { jobs: 180, workers },
    told: { reservoir: 100, reservoirRefreshAmount: 100, reservoirRefreshInterval: 61_000 },
    targets: { delivered: 1, perJob: 1.01, seconds: 66 },
    isMostlyWaiting: true,
  },
  ...[429, 503].map((status) => ({
    key: `nginx-${status}`,
    title: `Hidden limit, ${status}`,
    start: () => startNginx({ ...FIFTY_A_SECOND, status }),
    load: { jobs: 400, workers },
    budgetMs,
    told: { minTime: 20 },
    targets: { delivered: 1, perJob: 1.08, seconds: 9 },
  })),
  {
    key: 'location',
    title: 'Limit on one path',
    start: () => startNginx({ perSecond: 5, burst: 5, location: '/search', status: 429 }),
    load: { jobs: 1000, workers, searchEvery: 10 },
    targets: { delivered: 1, perJob: 1.1, seconds: 30 },
  },
  {
    key: 'connections',
    title: 'Connection limit',
    start: () => startNginx({ connections: 3, status: 503 }, ['healthy', { latencyMs: 50 }]),
    load: { jobs: 400, workers },
    told: { maxConcurrent: 3 },
    targets: { delivered: 1, perJob: 1.08, seconds: 10.5 },
  },
  {
    key: 'queueing',
    title: 'Slows under load',
    start: () => startOrigin('queueing', { workers: 2, ms: 40 }),
    load: { jobs: 400, workers },
    told: { maxConcurrent: 2 },
    targets: { delivered: 1, perJob: 1, seconds: 9.2 },
    showsLatency: true,
  },
  {
    key: 'crawl',
    title: 'Site crawl',
    start: () => startNginx(FIFTY_A_SECOND, ['site', { pages: 400 }]),
    load: { jobs: 400, workers, followsLinks: true },
    told: { minTime: 20 },
    targets: { delivered: 1, perJob: 1.08, seconds: 9 },
  },
  {
    key: 'pause',
    title: 'Pause of 3 s',
    start: () => startOrigin('outage', { afterMs: 0, forMs: 3000, announced: true }),
    load: { jobs: 250, perSecond: 50 },
    budgetMs,
    targets: { delivered: 1, perJob: 1.02, seconds: 6 },
    pauseMs: 3000,
  },
  {
    key: 'outage',
    title: 'Outage of 4 s',
    start: () => startOrigin('outage', { afterMs: 0, forMs: 4000, announced: false }),
    load: { jobs: 300, perSecond: 50 },
    budgetMs,
    targets: { delivered: 1, perJob: 1.08, seconds: 8.4 },
  },
  {
    key: 'restarts',
    title: 'Restarting host',
    start: () => startOrigin('restarting', { upMs: 4000, downMs: 3000, latencyMs: 50 }),
    load: { jobs: 3000, workers: 8 },
    targets: { delivered: 1, perJob: 1.08, seconds: 40 },
    isMostlyWaiting: true,
  },
  {
    key: 'down',
    title: 'Host down',
    start: () => startOrigin('down'),
    load: { jobs: 300, perSecond: 100 },
    budgetMs,
    // The last job arrives after 3 s, and must end within its budget.
    targets: { perJob: 0.1, seconds: 15.05 },
  },
  {
    key: 'flaky',
    title: 'Random errors',
    start: () => startOrigin('flaky', { failing: 0.2 }),
    load: { jobs: 1000, workers },
    budgetMs,
    // Half as long again as plain retries take.
    targets: { delivered: 0.992, perJob: 1.32, seconds: 4.9 },
  },
];
