// --redis, through whichever client is installed. No message here quotes the URL, or an error that might.

import type { Store } from 'forbear';
import { lazyImport } from '../../node/lazy-import.ts';
import type * as RedisEntry from '../../types/redis.d.ts';
import { CommandError, codeOf, EXIT, usageError } from '../failure.ts';

interface Connection extends RedisEntry.RedisClient {
  connect(): Promise<unknown>;
  ping(): Promise<unknown>;
  on(event: 'error', listener: (error: unknown) => void): unknown;
}

const CONNECT_MS = 10_000;

/** A server that cannot be reached at the start ends the command: the run would share nothing, unnoticed. */
export async function connectRedis(text: string, signal: AbortSignal): Promise<{ store: Store; connection: object }> {
  const url = URL.parse(text);
  if (!url?.hostname || !/^rediss?:$/.test(url.protocol) || !/^(\/\d*)?$/.test(url.pathname)) {
    throw usageError(
      '--redis takes a URL such as redis://:password@host:6379/0, with special characters percent-encoded',
    );
  }
  const connection = await newConnection(text);
  try {
    await new Promise((resolve, reject) => {
      // Both clients report a failed connection here, and keep trying. The listener stays, as they require.
      connection.on('error', reject);
      // Without a command, a missing password would go unnoticed.
      connection
        .connect()
        .then(() => connection.ping())
        .then(resolve, reject);
      setTimeout(() => reject({ code: 'ETIMEDOUT' }), CONNECT_MS).unref();
      signal.addEventListener('abort', reject);
    });
  } catch (error) {
    const refusal = /^(WRONGPASS|NOAUTH|NOPERM|ERR)\b/.exec((error as Error).message)?.[0];
    if (refusal) throw usageError(`Redis at ${url.host} refused the URL's user, password or database (${refusal})`);
    throw new CommandError(EXIT.tryLater, `cannot reach Redis at ${url.host} (${codeOf(error) ?? 'no answer'})`);
  }
  const { redisStore } = (await importIfInstalled('forbear/redis')) as typeof RedisEntry;
  return { store: redisStore(connection), connection };
}

async function newConnection(url: string): Promise<Connection> {
  const nodeRedis = (await importIfInstalled('redis')) as { createClient(options: object): Connection } | undefined;
  const ioRedis = nodeRedis
    ? undefined
    : ((await importIfInstalled('ioredis')) as
        | { default: new (url: string, options: object) => Connection }
        | undefined);
  try {
    // Their latest versions ask for RESP3, which Redis 5 and many proxies lack.
    if (nodeRedis) return nodeRedis.createClient({ url, RESP: 2 });
    if (ioRedis) return new ioRedis.default(url, { lazyConnect: true, protocol: 2, maxRetriesPerRequest: null });
  } catch {
    throw usageError('the URL of --redis is not valid; percent-encode the special characters of its password');
  }
  throw usageError(
    '--redis needs a client beside forbear: npm install redis (or ioredis), with -g if forbear is global',
  );
}

async function importIfInstalled(name: string): Promise<unknown> {
  try {
    return await lazyImport(() => import(name));
  } catch (error) {
    if (codeOf(error) === 'ERR_MODULE_NOT_FOUND') return undefined;
    throw error;
  }
}
