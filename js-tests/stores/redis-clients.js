import { once } from 'node:events';
import { Redis } from 'ioredis';
import { createClient } from 'redis';

const RECONNECT_MS = 50;
// The tests break Redis on purpose, and an `error` event with no listener ends the process.
const ignore = () => {};

/** Each gives a connected client that closes with the test. */
export const connect = {
  async 'node-redis'(t, url, options) {
    const client = createClient({ url, socket: { reconnectStrategy: RECONNECT_MS }, ...options }).on('error', ignore);
    t.after(() => client.destroy());
    return client.connect();
  },
  async ioredis(t, url, options) {
    const client = new Redis(url, { retryStrategy: () => RECONNECT_MS, ...options }).on('error', ignore);
    t.after(() => client.disconnect());
    await once(client, 'ready');
    return client;
  },
};
