// How the servers answer. Each export makes a request handler.

/** @typedef {import('node:http').RequestListener} Handler */

const LATENCY_MS = 5;

/** @type {(response: import('node:http').ServerResponse, status: number, headers?: object) => void} */
function answer(response, status, headers) {
  const body = JSON.stringify(status === 200 ? { record: response.req.url } : { error: status });
  setTimeout(
    () => response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(body),
    LATENCY_MS,
  );
}

/** @type {() => Handler} */
export const healthy = () => (_request, response) => answer(response, 200);

/** @type {() => Handler} */
export const down = () => (_request, response) => answer(response, 503);

/** @type {() => Handler} */
export const hanging = () => () => {};

/** @type {(settings: { failing: number }) => Handler} */
export function flaky({ failing }) {
  return (_request, response) => answer(response, Math.random() < failing ? 503 : 200);
}

/**
 * Answers 503 for `forMs`, from `afterMs` after the first request. `announced` adds Retry-After.
 * @type {(settings: { afterMs: number, forMs: number, announced: boolean }) => Handler}
 */
export function outage({ afterMs, forMs, announced }) {
  let first;
  return (_request, response) => {
    const now = performance.now();
    first ??= now;
    const leftMs = first + afterMs + forMs - now;
    if (leftMs <= 0 || now - first < afterMs) answer(response, 200);
    else answer(response, 503, announced ? { 'retry-after': Math.ceil(leftMs / 1000) } : {});
  };
}

/** @type {(settings: { perSecond: number }) => Promise<Handler>} */
export async function expressRateLimit({ perSecond }) {
  const [{ default: express }, { rateLimit }] = await Promise.all([import('express'), import('express-rate-limit')]);
  return express()
    .use(rateLimit({ windowMs: 1000, limit: perSecond, standardHeaders: 'draft-8', legacyHeaders: false }))
    .use(healthy());
}
