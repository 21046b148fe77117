// Following redirects by fetch's rules, for a transport that is used without a client. A client follows them itself.

import { locationIn, redirect, refusal } from '../platform/redirects.ts';
import { codedError } from './errors.ts';
import { canSendAgain, type Message, type Reply, type Send } from './message.ts';
import { PlainHeaders } from './plain-headers.ts';

const MOST_REDIRECTS = 20;
const REDIRECT_STATUSES = [301, 302, 303, 307, 308];

export function withRedirects(send: Send): Send {
  return async (first) => {
    if (first.redirect === 'manual') return send(first);
    let message = first;
    try {
      for (;;) {
        const reply = await send(message);
        const headers = REDIRECT_STATUSES.includes(reply.status) && new PlainHeaders(reply.headers);
        if (!headers || (message.redirect === 'follow' && !headers.get('location'))) return reply;
        // By now a short body has usually ended, and its connection stays open for the next request.
        reply.cancel();
        message = nextMessage(reply, message, headers);
      }
    } catch (error) {
      if (message === first || error === first.signal?.reason) throw error;
      // A client must know that a server has had the request, or it would repeat a POST.
      throw codedError('ERR_AFTER_REDIRECT', 'A request failed after a redirect', error);
    }
  };
}

function nextMessage({ status }: Reply, message: Message, replyHeaders: PlainHeaders): Message {
  const becomesGet = (status === 303 && message.method !== 'HEAD') || (status < 303 && message.method === 'POST');
  if (message.redirect === 'error' || !(becomesGet || canSendAgain(message))) throw refusal('ERR_UNEXPECTED_REDIRECT');
  if (message.redirects >= MOST_REDIRECTS) throw refusal('ERR_TOO_MANY_REDIRECTS');
  const [url, headers] = [locationIn({ headers: replyHeaders }, message.url.href) as URL, new Map(message.headers)];
  const changes = { dropsBody: becomesGet, becomesGet, dropsCredentials: url.origin !== message.url.origin };
  const method = redirect({ ...message, headers, hasBody: message.body !== undefined }, url, changes);
  return {
    ...message,
    url,
    method,
    headers,
    body: becomesGet ? undefined : message.body,
    redirects: message.redirects + 1,
  };
}
