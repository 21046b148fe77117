// Connecting to a shared list's Redis, and bearing with it while it restarts. No message here quotes a URL.

import { setTimeout as sleep } from 'node:timers/promises';
import { codedError, codeOf } from '../node/errors.ts';
import { BAD_SETUP, type Queue, type RedisClient } from './library.ts';

export const UNREACHABLE = 'ERR_LIST_UNREACHABLE';

const CONNECT_MS = 10_000;
/** A Redis that has been reached once may be away for this long. */
const PATIENCE_MS = 120_000;
const RETRY_MS = 250;
/** Closing must not hang on a Redis that is away. */
export const PARTING_MS = 2000;
const OLDEST_REDIS = 5;
/** Redis begins its own errors with a word in capitals. After these words it will soon be well again. */
const PASSING_REFUSAL = /^(LOADING|BUSY|READONLY|MASTERDOWN|CLUSTERDOWN|TRYAGAIN)\b/;
const REFUSAL = /^[A-Z]{3,}(?= )/;

/** Gives the queue's client, once it is known that this Redis can hold a list. */
export async function connect(queue: Queue): Promise<RedisClient> {
  const failure = new Promise<never>((_resolve, reject) => queue.on('error', reject));
  const attempt = async (): Promise<[RedisClient, string]> => {
    const client = await queue.getBackend().client;
    return [client, await client.info()];
  };
  const [client, info] = await within(CONNECT_MS, Promise.race([attempt(), failure])).catch((error: unknown) => {
    throw explain(error);
  });
  const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];
  const [version, policy = 'noeviction'] = [field('redis_version'), field('maxmemory_policy')];
  if (Number.parseInt(version ?? '', 10) < OLDEST_REDIS) {
    throw codedError(BAD_SETUP, `a shared list needs Redis ${OLDEST_REDIS} or later, and this is ${version}`);
  }
  if (policy !== 'noeviction') {
    throw codedError(
      BAD_SETUP,
      `Redis may drop a shared list's items: change its maxmemory-policy from ${policy} to noeviction`,
    );
  }
  return client;
}

function explain(error: unknown): Error {
  const message = messageOf(error);
  const refusal = REFUSAL.exec(message)?.[0];
  if (refusal && !PASSING_REFUSAL.test(message)) {
    return codedError(BAD_SETUP, `Redis refused the connection's user, password or database (${refusal})`);
  }
  if (/ioredis/.test(message))
    return codedError(BAD_SETUP, 'BullMQ needs a Redis client beside it: npm install ioredis');
  return codedError(UNREACHABLE, `cannot reach Redis (${refusal ?? codeOf(error) ?? 'no answer'})`);
}

/** Runs a command that is safe to repeat, until Redis answers it. */
export async function patiently<T>(command: () => Promise<T>, signal: AbortSignal): Promise<T> {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    signal.throwIfAborted();
    try {
      return await within(deadline - performance.now(), command(), signal);
    } catch (error) {
      signal.throwIfAborted();
      const message = messageOf(error);
      const refusal = PASSING_REFUSAL.test(message) ? undefined : REFUSAL.exec(message)?.[0];
      if (refusal === 'VERSION') throw newerVersion();
      if (refusal) throw codedError(BAD_SETUP, `Redis refused a command of the shared list (${refusal})`, error);
      if (performance.now() >= deadline) {
        throw codedError(
          UNREACHABLE,
          `Redis has not answered for ${PATIENCE_MS / 1000} s; the shared list goes on where it was when it is back`,
        );
      }
      await sleep(RETRY_MS);
    }
  }
}

export function newerVersion(): Error {
  return codedError(BAD_SETUP, 'the shared list was written by a newer forbear');
}

export function within<T>(ms: number, work: Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => {
      clearTimeout(timer);
      reject(codedError('ETIMEDOUT', 'Redis did not answer'));
    };
    const timer = setTimeout(giveUp, ms);
    signal?.addEventListener('abort', giveUp, { once: true });
    work.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', giveUp);
    });
  });
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : '';
}
