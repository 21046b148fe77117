// The scenarios and their targets.

import { startNginx } from '../support/nginx.js';
import { startOrigin } from '../support/origin.js';

/**
 * @typedef {{ jobs: number, workers: number } | { jobs: number, perSecond: number }} Load
 * @typedef {object} Scenario
 * @property {string} key
 * @property {string} title
 * @property {() => Promise<import('../support/origin.js').Server>} start
 * @property {Load} load
 * @property {{ delivered?: number, perJob: number, seconds?: number, timesRetryGet?: number }} targets
 * @property {number} [pauseMs] the pause that the server announces with its first answer
 * @property {string[]} [alsoRun] clients besides the usual ones
 */

const workers = 20;

/** @type {Scenario[]} */
export const SCENARIOS = [
  {
    key: 'express',
    title: 'Announced limit (express-rate-limit)',
    start: () => startOrigin('expressRateLimit', { perSecond: 50 }),
    load: { jobs: 300, workers },
    targets: { delivered: 1, perJob: 1.01, seconds: 6.25 },
  },
  ...[429, 503].map((status) => ({
    key: `nginx-${status}`,
    title: `Hidden limit (nginx, ${status})`,
    start: () => startNginx({ perSecond: 50, burst: 10, status }),
    load: { jobs: 400, workers },
    targets: { delivered: 1, perJob: 1.08, seconds: 9 },
  })),
  {
    key: 'pause',
    title: 'Pause of 3 s (Retry-After)',
    start: () => startOrigin('outage', { afterMs: 0, forMs: 3000, announced: true }),
    load: { jobs: 250, perSecond: 50 },
    targets: { delivered: 1, perJob: 1.02, seconds: 6 },
    pauseMs: 3000,
  },
  {
    key: 'outage',
    title: 'Outage of 4 s (bare 503)',
    start: () => startOrigin('outage', { afterMs: 0, forMs: 4000, announced: false }),
    load: { jobs: 300, perSecond: 50 },
    targets: { delivered: 1, perJob: 1.08, seconds: 8.4 },
    alsoRun: ['cockatiel + breaker'],
  },
  {
    key: 'down',
    title: 'Host down (always 503)',
    start: () => startOrigin('down'),
    load: { jobs: 300, perSecond: 100 },
    targets: { perJob: 0.1 },
    alsoRun: ['cockatiel + breaker'],
  },
  {
    key: 'flaky',
    title: 'Random errors (20% 503)',
    start: () => startOrigin('flaky', { failing: 0.2 }),
    load: { jobs: 1000, workers },
    targets: { delivered: 0.992, perJob: 1.32, timesRetryGet: 1.5 },
    alsoRun: ['retryGet'],
  },
];
