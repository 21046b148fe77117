// Loopback servers, each in a process of its own so that it takes no time from the client under test.

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';

/**
 * @typedef {{ at: number, answeredAt?: number, status: number | null, path: string }} SeenRequest In epoch ms.
 * @typedef {{ url: string, requests(): Promise<SeenRequest[]>, stop(): Promise<void> }} Server
 */

/**
 * @param {keyof typeof import('./behaviours.js')} behaviour
 * @param {object} [settings] the behaviour's argument
 * @returns {Promise<Server>}
 */
export async function startOrigin(behaviour, settings = {}) {
  const child = fork(import.meta.filename, [behaviour, JSON.stringify(settings)], { execArgv: [] });
  const exited = once(child, 'exit');
  async function reply() {
    const [message] = await Promise.race([once(child, 'message'), exited.then(() => [])]);
    if (message === undefined) throw new Error(`The ${behaviour} server ended early`);
    return message;
  }
  return {
    url: `http://127.0.0.1:${await reply()}`,
    requests() {
      child.send('requests');
      return reply();
    },
    async stop() {
      child.kill();
      await exited;
    },
  };
}

if (import.meta.main) {
  const [behaviour, settings] = process.argv.slice(2);
  const handle = await (await import('./behaviours.js'))[behaviour](JSON.parse(settings));
  const requests = [];
  const server = createServer((request, response) => {
    const seen = { at: Date.now(), status: null, path: request.url };
    requests.push(seen);
    response.on('finish', () => {
      Object.assign(seen, { status: response.statusCode, answeredAt: Date.now() });
    });
    handle(request, response);
  });
  server.listen(0, '127.0.0.1', () => process.send(server.address().port));
  process.on('message', () => process.send(requests));
  process.on('disconnect', () => process.exit());
}
