import { serve } from '../support/server.js';

/**
 * A server that is healthy but for its request number `refusedIndex`, or the one after `refuseNext()`, which gets a
 * 429 with Retry-After and sets `pause.endsAt`. It answers 200 during the pause, so only the store can tell the others.
 */
export async function serveOnePause(t, refusedIndex, seconds) {
  const pause = {};
  const server = await serve(t, (_request, response, index) => {
    if (index !== refusedIndex) return response.end();
    pause.endsAt = Date.now() + seconds * 1000;
    response.writeHead(429, { 'retry-after': seconds }).end();
  });
  return { ...server, pause, refuseNext: () => (refusedIndex = server.requests.length) };
}
