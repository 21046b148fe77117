// The clients under comparison. Each has 4 attempts and otherwise its own defaults, and gives a function that
// fetches one URL and gives its text, or nothing.

import { lookup } from 'node:dns';

/**
 * @typedef {(url: string) => Promise<string | undefined>} Get
 * @typedef {Pick<import('./list.js').Scenario, 'budgetMs' | 'told'>} Setup
 */

const RETRIES = 3;

/** @type {(response: Response) => ReturnType<Get>} */
const readRecord = (response) => response.text().then((text) => (response.ok ? text : undefined));

/** @type {Record<string, (setup: Setup) => Promise<Get>>} */
export const CLIENTS = {
  async forbear({ budgetMs }) {
    const client = (await import('forbear')).createClient({ budgetMs });
    return (url) => client.fetch(url).then(readRecord);
  },
  async ky() {
    const { default: ky } = await import('ky');
    return (url) => ky(url, { retry: RETRIES }).then(readRecord);
  },
  async got() {
    const { default: got } = await import('got');
    return async (url) => (await got(url, { retry: { limit: RETRIES } })).body;
  },
  async undici() {
    const { Agent, request, RetryAgent } = await import('undici');
    const dispatcher = new RetryAgent(new Agent(), { maxRetries: RETRIES });
    return async (url) => {
      const { statusCode, body } = await request(url, { dispatcher });
      return body.text().then((text) => (statusCode === 200 ? text : undefined));
    };
  },
  /** It learns nothing, so it is told the limit. It knows no HTTP either, so ky retries around it. */
  async bottleneck({ told }) {
    const [{ default: Bottleneck }, { default: ky }] = await Promise.all([import('bottleneck'), import('ky')]);
    const limiters = new Bottleneck.Group(told ?? {});
    const inTurn = (request) => limiters.key(new URL(request.url).host).schedule(() => fetch(request));
    return (url) => ky(url, { retry: RETRIES, fetch: inTurn, timeout: false }).then(readRecord);
  },
  Crawlee: () => crawling({}),
  /** Its throttles are fixed numbers, so it is told the limit as bottleneck is. */
  'Crawlee, told': ({ told: { minTime = 0, reservoir, maxConcurrent } = {} }) =>
    crawling({
      sameDomainDelaySecs: minTime / 1000,
      maxRequestsPerMinute: reservoir,
      maxConcurrency: maxConcurrent,
      // By default it looks for a delayed request every half second, which is far too seldom for a short delay.
      autoscaledPoolOptions: { maybeRunIntervalSecs: 0.005 },
    }),
};

/** @type {(throttle: object) => Promise<Get>} */
async function crawling(throttle) {
  const waiting = new Map();
  // Crawlee keeps no delay for a bare address, so the server gets a name, which never reaches a resolver.
  const [address, name] = ['127.0.0.1', 'site.test'];
  const dnsLookup = (_name, ...rest) => lookup(address, ...rest);
  const crawler = await httpCrawler({
    ...throttle,
    preNavigationHooks: [(_context, options) => Object.assign(options, { dnsLookup })],
    keepAlive: true,
    maxRequestRetries: RETRIES,
    requestHandler: ({ request, body }) => waiting.get(request.uniqueKey)(String(body)),
    failedRequestHandler: ({ request }) => waiting.get(request.uniqueKey)(),
  });
  void crawler.run();
  return (url) =>
    new Promise((resolve) => {
      const uniqueKey = String(waiting.size);
      waiting.set(uniqueKey, resolve);
      void crawler.addRequests([{ url: url.replace(address, name), uniqueKey }]);
    });
}

/** A quiet crawler that keeps its queue in memory. @type {(options: object) => Promise<import('@crawlee/http').HttpCrawler>} */
export async function httpCrawler(options) {
  const { Configuration, HttpCrawler, log } = await import('@crawlee/http');
  log.setLevel(log.LEVELS.OFF);
  const types = { additionalMimeTypes: ['application/json'] };
  return new HttpCrawler({ ...types, ...options }, new Configuration({ persistStorage: false }));
}
