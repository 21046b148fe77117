// A Worker that stands before a rate-limited API, so that all of its visitors together make one polite client.

import { createClient, RetryError } from 'forbear';

// At module scope, every request in this isolate shares the API's pause, pace and concurrency.
const client = createClient({
  userAgent: 'parts-proxy/1.0',
  perHost: { concurrency: 4 },
  budgetMs: 10_000,
  // A visitor should not sit through a long pause.
  maxWaitMs: 3000,
  returnLastResponse: false,
});

export default {
  /**
   * @param {Request} request
   * @param {{ UPSTREAM: string }} env
   * @returns {Promise<Response>}
   */
  async fetch(request, env) {
    if (request.method !== 'GET') return new Response(null, { status: 405, headers: { allow: 'GET' } });
    // Not `new URL(path, base)`, where a path of //elsewhere would choose the host.
    const { pathname, search } = new URL(request.url);
    const target = Object.assign(new URL(env.UPSTREAM), { pathname, search });
    try {
      return await client.fetch(target, { redirect: 'manual' });
    } catch (error) {
      if (error instanceof RetryError) return unavailable(error.outcome);
      if (error instanceof Error && error.name === 'TimeoutError') return new Response(null, { status: 504 });
      throw error;
    }
  },
};

/**
 * Passes on why the call stopped, and when to come back.
 * @param {import('forbear').Outcome} outcome
 * @returns {Response}
 */
function unavailable({ reason, category, nextEligibleAt }) {
  if (nextEligibleAt === null) return Response.json({ reason, category }, { status: 502 });
  const seconds = Math.max(1, Math.ceil((nextEligibleAt - Date.now()) / 1000));
  return Response.json({ reason, category }, { status: 503, headers: { 'retry-after': String(seconds) } });
}
