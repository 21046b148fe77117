// Usage: REDIS_URL=redis://… node enqueue.js URL…

import { Queue } from 'bullmq';
import { Redis } from 'ioredis';

const connection = new Redis(process.env.REDIS_URL ?? 'redis://127.0.0.1:6379');
const queue = new Queue('records', { connection });

// These attempts are for a page that keeps failing. Waiting for a host spends none of them.
const opts = { attempts: 3, backoff: { type: 'exponential', delay: 60_000 } };
await queue.addBulk(process.argv.slice(2).map((url) => ({ name: 'fetch', data: { url }, opts })));

await queue.close();
await connection.quit();
