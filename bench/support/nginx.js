// A real nginx: with a limit that it does not announce, or serving files.

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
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
 * `limit_req … nodelay`, or `limit_conn`, before an origin. With `location`, only the paths under that are limited.
 * @param {{ perSecond?: number, burst?: number, connections?: number, location?: string, status: number }} limit
 * @param {Parameters<typeof startOrigin>} [behind]
 * @returns {Promise<import('./origin.js').Server>}
 */
export async function startNginx({ perSecond, burst, connections, location, status }, behind = ['healthy']) {
  const origin = await startOrigin(...behind);
  const [zone, limit] = connections
    ? ['limit_conn_zone $binary_remote_addr zone=clients:1m;', `limit_conn clients ${connections};`]
    : [
        `limit_req_zone $binary_remote_addr zone=clients:1m rate=${perSecond}r/s;`,
        `limit_req zone=clients burst=${burst} nodelay;`,
      ];
  const pass = 'proxy_pass http://origin;';
  const nginx = await startWith(
    `${zone} limit_req_status ${status}; limit_conn_status ${status};
    log_format requests '$msec $request_time $status $uri'; access_log access.log requests;
    upstream origin { server ${new URL(origin.url).host}; keepalive 32; }`,
    `proxy_http_version 1.1; proxy_set_header Connection ""; ${pass} ${location ? `location ${location} { ${limit} ${pass} }` : limit}`,
  );
  return { ...nginx, stop: () => Promise.all([nginx.stop(), origin.stop()]) };
}

/** Answers every path with one file. @type {(path: string) => Promise<import('./origin.js').Server>} */
export const serveFile = (path) =>
  startWith(
    'access_log off; sendfile on; tcp_nopush on; keepalive_requests 10000000; default_type text/html;',
    `root ${dirname(path)}; try_files /${basename(path)} =404;`,
  );

/** Its access log is the count of requests. @type {(http: string, location: string) => Promise<import('./origin.js').Server>} */
async function startWith(http, location) {
  const [path, port] = [findNginx(), await freePort()];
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
      ${http}
      server { listen 127.0.0.1:${port}; location / { ${location} } }
    }`,
  );
  const nginx = spawn(path, ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], { stdio: ['ignore', 2, 2] });
  const exited = once(nginx, 'exit');
  const kill = () => nginx.kill();
  process.once('exit', kill);

  async function stop() {
    process.off('exit', kill);
    kill();
    await exited;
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
