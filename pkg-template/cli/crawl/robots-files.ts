// The sitemaps that each robots.txt names. The client fetches that file anyway, so this reads along.

import { type Client, parseRobots } from 'forbear';
import type { Reply, Send } from '../../node/message.ts';
import { locationOf } from '../../node/redirects.ts';

const PATH = '/robots.txt';
/** The parser reads no more. */
const MOST_BYTES = 500 << 10;

export class RobotsFiles {
  /** By origin, the start of each file that was asked for. */
  readonly #files = new Map<string, Uint8Array[]>();
  /** The origin whose file has moved to a URL. */
  readonly #moved = new Map<string, string>();

  observe(send: Send): Send {
    return async (message) => {
      const { href, origin } = message.url;
      const owner = this.#moved.get(href) ?? (href === origin + PATH ? origin : undefined);
      const reply = await send(message);
      if (owner === undefined) return reply;
      const chunks: Uint8Array[] = [];
      this.#files.set(owner, chunks);
      if (reply.status < 300) return { ...reply, body: copied(reply, chunks) };
      const target = locationOf(reply);
      if (target) this.#moved.set(target.href, owner);
      return reply;
    };
  }

  async sitemapsOf(origin: string, client: Client): Promise<string[]> {
    // A resumed crawl may have sent nothing so far.
    if (!this.#files.has(origin)) await fetchRobots(origin, client);
    return parseRobots(Buffer.concat(this.#files.get(origin) ?? [])).sitemaps;
  }
}

/** The client fetches the file before any request to its origin, so the request itself need not leave. */
async function fetchRobots(origin: string, client: Client): Promise<void> {
  const unsent = new AbortController();
  const { signal } = unsent;
  await client.request(origin + PATH, { signal, retry: { beforeAttempt: () => unsent.abort() } }).catch((error) => {
    if (error !== signal.reason) throw error;
  });
}

async function* copied({ body }: Reply, chunks: Uint8Array[]): AsyncGenerator<Uint8Array, void> {
  let size = 0;
  for await (const chunk of body) {
    if (size <= MOST_BYTES) chunks.push(chunk);
    size += chunk.length;
    yield chunk;
  }
}
