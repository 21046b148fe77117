import type * as Api from './types/redis.d.ts';
import type { StoreReply, StoreWrite } from './types/store.d.ts';

const KEY_PREFIX = 'forbear:';
/** By now the caller has long gone on without the answer. */
const OVERDUE_MS = 2000;
/** A frozen server looks connected, so only its unanswered commands give it away. */
const MOST_UNANSWERED = 64;
/** Time enough for the event loop to read what has arrived. */
const UNREAD_MS = 5;

// A key of another type and bytes outside ASCII are both read as a text that survives the way to the caller and back,
// so that corrupt state can be compared and replaced like any other.
const COMPARE_AND_SET = String.raw`
local value = redis.pcall('GET', KEYS[1])
if type(value) == 'table' then
  if not string.find(value.err, 'WRONGTYPE') then return value end
  value = 'WRONGTYPE'
end
value = value and string.gsub(value, '[\128-\255]', '?')
local written = 0
if ARGV[1] and value == (ARGV[3] or false) then
  redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
  value, written = ARGV[1], 1
end
local time = redis.call('TIME')
-- The mark keeps Upstash's client from parsing the value as JSON.
return {written, time[1], time[2], value and '=' .. value or nil}`;

interface NodeRedis {
  isReady?: boolean;
  options?: { keyPrefix?: unknown };
  eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown>;
}

interface IoRedis {
  status: string;
  eval(script: string, keyCount: number, ...keysAndArguments: string[]): Promise<unknown>;
}

interface Upstash {
  createScript: unknown;
  eval(script: string, keys: string[], args: string[]): Promise<unknown>;
}

type Client = NodeRedis | IoRedis | Upstash;

export const redisStore: typeof Api.redisStore = (given) => {
  if (typeof given?.eval !== 'function')
    throw new TypeError('redisStore needs an Upstash, node-redis or ioredis client');
  const client = given as Client;
  const unanswered = new Set<{ sentAt: number }>();
  let hasAnswered = false;
  let ownPrefix = 'isReady' in client && client.options?.keyPrefix ? undefined : '';

  /** Both clients queue commands while they cannot send them, which is of use only during the first connection. */
  function refusal(): Error | undefined {
    const [oldest] = unanswered;
    const isOverdue = oldest !== undefined && performance.now() - oldest.sentAt > OVERDUE_MS;
    if (!isConnected(client) && (hasAnswered || isOverdue)) return failure('Redis is not connected', 'ENOTCONN');
    return isOverdue && unanswered.size >= MOST_UNANSWERED ? failure('Redis is not answering', 'ETIMEDOUT') : undefined;
  }

  return {
    async exchange(key, write) {
      // After the event loop has been busy, replies that seem overdue may only be unread.
      if (isConnected(client) && refusal()) await new Promise((resolve) => setTimeout(resolve, UNREAD_MS));
      const refused = refusal();
      if (refused) throw refused;
      const command = { sentAt: performance.now() };
      unanswered.add(command);
      try {
        ownPrefix ??= await ignoredPrefix(client as NodeRedis);
        const reply = await runScript(client, COMPARE_AND_SET, ownPrefix + KEY_PREFIX + key, scriptArguments(write));
        hasAnswered = true;
        return readReply(reply);
      } catch (error) {
        throw withRedisCode(error);
      } finally {
        unanswered.delete(command);
      }
    },
  };
};

function isConnected(client: Client): boolean {
  return 'status' in client ? client.status === 'ready' : (client as NodeRedis).isReady !== false;
}

/** EVAL, not EVALSHA: the script is short, and a server that has just restarted then needs no second round trip. */
function runScript(client: Client, script: string, key: string, args: string[]): Promise<unknown> {
  if ('status' in client) return client.eval(script, 1, key, ...args);
  if ('createScript' in client) return client.eval(script, [key], args);
  return client.eval(script, { keys: [key], arguments: args });
}

/** node-redis 4 and 5 take a `keyPrefix` and ignore it. They tell no version, so the server is asked what key it got. */
async function ignoredPrefix(client: NodeRedis): Promise<string> {
  const received = String(await runScript(client, 'return KEYS[1]', KEY_PREFIX, []));
  return received === KEY_PREFIX ? String(client.options?.keyPrefix) : '';
}

function scriptArguments(write: StoreWrite | undefined): string[] {
  if (!write) return [];
  return [write.value, String(write.ttlMs), ...(write.expected === null ? [] : [write.expected])];
}

/** A client may be set to give numbers as strings, or strings as buffers. */
function readReply(reply: unknown): StoreReply {
  if (!Array.isArray(reply)) throw failure('The Redis client gave an unexpected reply', 'EPROTO');
  const [written, seconds, microseconds, marked] = reply.map(String);
  return {
    written: written === '1',
    value: marked?.slice(1) ?? null,
    now: Number(seconds) * 1000 + Number(microseconds) / 1000,
  };
}

/** A `store-error` event keeps only a name and a code, and Redis puts its code (NOAUTH, OOM) in the message. */
function withRedisCode(error: unknown): unknown {
  const code = error instanceof Error ? /^[A-Z]{3,}(?= )/.exec(error.message)?.[0] : undefined;
  return code ? failure(`Redis answered ${code}`, code, { cause: error }) : error;
}

function failure(message: string, code: string, options?: ErrorOptions): Error {
  return Object.assign(new Error(message, options), { code });
}
