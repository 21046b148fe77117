// `nodeTransport`: the layers in their order. The command stacks the same ones, with a few of its own.

import { offerPlainFetch } from '../platform/plain-fetch.ts';
import type { NodeTransport, NodeTransportOptions } from '../types/node.d.ts';
import { Pool } from './connections/pool.ts';
import { withCredentials } from './credentials.ts';
import { withDecoding } from './decoding.ts';
import { withCause } from './errors.ts';
import { messageOf, responseOf, standardMethod } from './fetch.ts';
import type { Reply } from './message.ts';
import { checkOptions } from './options.ts';
import { plainResponseOf } from './plain-response.ts';
import { withRedirects } from './redirects.ts';

/** Some servers refuse a request without these. */
const DEFAULT_HEADERS = Object.entries({ accept: '*/*', 'user-agent': `forbear/${PACKAGE_VERSION}` });

export function nodeTransport(options: NodeTransportOptions = {}): NodeTransport {
  checkOptions(options);
  const pool = new Pool({ ...options });
  const sendEncoded = withRedirects(withCredentials(pool.send, options.cookieJar));
  const send = options.decompress === false ? sendEncoded : withDecoding(sendEncoded);

  async function replyTo(input: string | URL | Request, init?: RequestInit): Promise<Reply> {
    const message = await messageOf(input, init);
    message.method = standardMethod(message.method);
    for (const [name, value] of DEFAULT_HEADERS) if (!message.headers.has(name)) message.headers.set(name, value);
    return send(message);
  }
  const transport = (input: string | URL | Request, init?: RequestInit): Promise<Response> =>
    // The caller may change its URL while the request waits for a connection.
    replyTo(input instanceof URL ? input.href : input, init).then(responseOf, (error) => {
      throw error === init?.signal?.reason ? error : withCause(error);
    });
  offerPlainFetch(transport, (url, init) => replyTo(url, init).then(plainResponseOf));
  return Object.assign(transport, { close: async () => pool.close() });
}
