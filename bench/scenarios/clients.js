// The clients under comparison. Each has 4 attempts and otherwise its own defaults, and gives a function that
// fetches one URL to the end of its body and says whether the record arrived.

/** @typedef {() => Promise<(url: string) => Promise<boolean>>} MakeClient */

export const BUDGET_MS = 12_000;
const RETRIES = 3;
const TEMPORARY = [408, 429, 500, 502, 503, 504];

/** @type {(response: Response) => Promise<boolean>} */
const readRecord = (response) => response.text().then(() => response.ok);

/**
 * cockatiel knows nothing of HTTP, so it is taught the temporary statuses and Retry-After.
 * @param {boolean} withBreaker adds the circuit breaker of its README
 * @returns {ReturnType<MakeClient>}
 */
async function cockatiel(withBreaker) {
  const { circuitBreaker, ConsecutiveBreaker, DelegateBackoff, ExponentialBackoff, handleAll, retry, wrap } =
    await import('cockatiel');
  const failures = handleAll.orWhenResult((response) => TEMPORARY.includes(response.status));
  const backoff = new DelegateBackoff((context, previous = new ExponentialBackoff()) => {
    const state = previous.next(context);
    return { state, delay: context.result.value?.headers.get('retry-after') * 1000 || state.duration };
  });
  const retrying = retry(failures, { maxAttempts: RETRIES, backoff });
  const policy = withBreaker
    ? wrap(retrying, circuitBreaker(failures, { halfOpenAfter: 10_000, breaker: new ConsecutiveBreaker(5) }))
    : retrying;
  async function fetchWhole(url) {
    const response = await fetch(url);
    await response.text();
    return response;
  }
  return async (url) => (await policy.execute(() => fetchWhole(url))).ok;
}

/** @type {Record<string, (onEvent: (event: object) => void) => ReturnType<MakeClient>>} */
export const CLIENTS = {
  async forbear(onEvent) {
    const client = (await import('forbear')).createClient({ budgetMs: BUDGET_MS, onEvent });
    return (url) => client.fetch(url).then(readRecord);
  },
  async retryGet() {
    const { retryGet } = await import('forbear');
    return (url) => retryGet((signal) => fetch(url, { signal })).then(readRecord);
  },
  async ky() {
    const { default: ky } = await import('ky');
    return (url) => ky(url, { retry: RETRIES }).then(readRecord);
  },
  async got() {
    const { default: got } = await import('got');
    return async (url) => (await got(url, { retry: { limit: RETRIES } })).ok;
  },
  async undici() {
    const { Agent, request, RetryAgent } = await import('undici');
    const dispatcher = new RetryAgent(new Agent(), { maxRetries: RETRIES });
    return async (url) => {
      const { statusCode, body } = await request(url, { dispatcher });
      await body.text();
      return statusCode === 200;
    };
  },
  cockatiel: () => cockatiel(false),
  'cockatiel + breaker': () => cockatiel(true),
};
