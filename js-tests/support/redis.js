import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from './programs.js';
import { freePort } from './server.js';

/** Pass `{ skip: redisServer.skip }` to the tests that call `startRedis`. */
export const redisServer = findProgram(['redis-server', 'valkey-server'], 'apt-get install redis-server');

/**
 * Starts an empty Redis on a free loopback port, with more `flags` for the server. It stops with the test: `t` is
 * anything with an `after(cleanUp)`. After `kill()`, `start()` brings it back on the same port with no data.
 */
export async function startRedis(t, flags = []) {
  const port = await freePort();
  const folder = mkdtempSync(join(tmpdir(), 'forbear-redis-'));
  const args = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--dir', folder, ...flags];
  let child;

  function start() {
    child = spawn(redisServer.path, args, { stdio: ['ignore', 'pipe', 'inherit'] });
    return new Promise((resolve, reject) => {
      let log = '';
      child.stdout.on('data', (chunk) => {
        log += chunk;
        if (log.includes('Ready to accept connections')) resolve();
      });
      child.on('error', reject).on('exit', () => reject(new Error(`Redis did not start:\n${log}`)));
    });
  }

  async function kill() {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  }

  t.after(async () => {
    await kill();
    rmSync(folder, { recursive: true, force: true });
  });
  await start();
  return {
    port,
    url: `redis://127.0.0.1:${port}`,
    start,
    kill,
    freeze: () => child.kill('SIGSTOP'),
    thaw: () => child.kill('SIGCONT'),
  };
}
