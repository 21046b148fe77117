// A real nginx with a limit that it does not announce, in front of another server.

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findProgram } from '../../js-tests/support/programs.js';
import { freePort } from '../../js-tests/support/server.js';
import { startOrigin } from './origin.js';

/** @returns {string} */
function findNginx() {
  const { path, skip } = findProgram('nginx', 'apt-get install nginx-light');
  if (skip) throw new Error(skip);
  return path;
}

/** @returns {string} */
export const nginxVersion = () => spawnSync(findNginx(), ['-v'], { encoding: 'utf8' }).stderr.match(/[\d.]+/)[0];

/** @type {(port: number) => Promise<boolean>} */
function accepts(port) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(Boolean, () => false)
    .finally(() => socket.destroy());
}

/**
 * Starts nginx with `limit_req … nodelay` before a healthy origin. Its access log is the count of requests.
 * @param {{ perSecond: number, burst: number, status: number }} limit
 * @returns {Promise<import('./origin.js').Server>}
 */
export async function startNginx({ perSecond, burst, status }) {
  const path = findNginx();
  const [origin, port] = [await startOrigin('healthy'), await freePort()];
  const folder = mkdtempSync(join(tmpdir(), 'forbear-nginx-'));
  const temporaryPaths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; error_log stderr crit;
    events { worker_connections 1000; }
    http {
      ${temporaryPaths.join(' ')}
      log_format requests '$msec $request_time $status $uri';
      access_log access.log requests;
      limit_req_zone $binary_remote_addr zone=clients:1m rate=${perSecond}r/s;
      upstream origin { server ${new URL(origin.url).host}; keepalive 32; }
      server {
        listen 127.0.0.1:${port};
        location / {
          limit_req zone=clients burst=${burst} nodelay;
          limit_req_status ${status};
          proxy_http_version 1.1;
          proxy_set_header Connection "";
          proxy_pass http://origin;
        }
      }
    }`,
  );
  const nginx = spawn(path, ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], { stdio: ['ignore', 2, 2] });
  const exited = once(nginx, 'exit');
  const kill = () => nginx.kill();
  process.once('exit', kill);

  async function stop() {
    process.off('exit', kill);
    kill();
    await Promise.all([exited, origin.stop()]);
    rmSync(folder, { recursive: true, force: true });
  }

  async function requests() {
    // nginx logs a request just after it has answered.
    await sleep(50);
    const lines = readFileSync(join(folder, 'access.log'), 'utf8').split('\n').filter(Boolean);
    return lines
      .map((line) => line.split(' '))
      .map(([end, took, status, path]) => ({ at: Math.round((end - took) * 1000), status: Number(status), path }))
      .sort((a, b) => a.at - b.at);
  }

  while (!(await accepts(port))) {
    if (nginx.exitCode !== null) {
      await stop();
      throw new Error('nginx did not start');
    }
    await sleep(20);
  }
  return { url: `http://127.0.0.1:${port}`, requests, stop };
}
