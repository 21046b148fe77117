// How the servers answer. Each export makes a request handler.

/** @typedef {import('node:http').RequestListener} Handler */

const LATENCY_MS = 5;

/** @type {(response: import('node:http').ServerResponse, status: number, headers?: object, ms?: number) => void} */
function answer(response, status, headers, ms = LATENCY_MS) {
  const body = JSON.stringify(status === 200 ? { record: response.req.url } : { error: status });
  setTimeout(() => response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(body), ms);
}

/** @type {(settings?: { latencyMs?: number }) => Handler} */
export function healthy({ latencyMs } = {}) {
  return (_request, response) => answer(response, 200, {}, latencyMs);
}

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

/**
 * Answers 502 for `downMs` after each `upMs`, counted from the first request.
 * @type {(settings: { upMs: number, downMs: number, latencyMs: number }) => Handler}
 */
export function restarting({ upMs, downMs, latencyMs }) {
  let first;
  return (_request, response) => {
    first ??= performance.now();
    if ((performance.now() - first) % (upMs + downMs) < upMs) answer(response, 200, {}, latencyMs);
    else answer(response, 502);
  };
}

/** So many workers take `ms` for each request, and the rest queue. @type {(settings: { workers: number, ms: number }) => Handler} */
export function queueing({ workers, ms }) {
  const freeAt = Array(workers).fill(0);
  return (_request, response) => {
    const [now, worker] = [performance.now(), freeAt.indexOf(Math.min(...freeAt))];
    freeAt[worker] = Math.max(freeAt[worker], now) + ms;
    answer(response, 200, {}, freeAt[worker] - now);
  };
}

/** A tree of pages, each with links to four more. @type {(settings: { pages: number }) => Handler} */
export function site({ pages }) {
  return ({ url }, response) => {
    const children = [1, 2, 3, 4].map((child) => 4 * Number(url.slice(1)) + child).filter((page) => page < pages);
    const html = children.map((page) => `<a href="/${page}">Page ${page}</a>`).join('');
    setTimeout(() => response.writeHead(200, { 'content-type': 'text/html' }).end(`<p>${html}`), LATENCY_MS);
  };
}

/** @type {(settings: { limit: number, windowMs: number }) => Promise<Handler>} */
export async function expressRateLimit({ limit, windowMs }) {
  const [{ default: express }, { rateLimit }] = await Promise.all([import('express'), import('express-rate-limit')]);
  return express()
    .use(rateLimit({ windowMs, limit, standardHeaders: 'draft-8', legacyHeaders: false }))
    .use(healthy());
}

/** Each of its five faults meets `share` of the requests. @type {(settings: { share: number }) => Handler} */
export function faulty({ share }) {
  const beginBody = (response, then) => response.writeHead(200, { 'content-length': 1000 }).write('{"record":', then);
  const faults = [
    function reset(response) {
      response.socket.resetAndDestroy();
    },
    function stallBeforeHeaders() {},
    function stallInBody(response) {
      beginBody(response);
    },
    function truncate(response) {
      beginBody(response, () => response.destroy());
    },
    function refuseWithEndlessBody(response) {
      response.writeHead(503).write('busy');
    },
  ];
  return (_request, response) => {
    const fault = faults[Math.floor(Math.random() / share)];
    if (fault) fault(response);
    else answer(response, 200);
  };
}
