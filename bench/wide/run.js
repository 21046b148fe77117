// One client on one wide list, inside the namespace. Prints its figures as JSON.

import { execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { startWorld } from './world.js';

/**
 * @typedef {object} Job
 * @property {string} key
 * @property {string} title
 * @property {string} client
 * @property {number} hosts
 * @property {number} badShare of each of the three kinds
 * @property {number} [mostSeconds]
 */

/** @type {Job} */
const { client, hosts, badShare, mostSeconds = 3600 } = JSON.parse(process.argv[2]);
const folder = mkdtempSync(join(tmpdir(), 'forbear-wide-'));
const [listFile, resolverFile] = ['list.txt', 'resolv.conf'].map((name) => join(folder, name));

writeFileSync(resolverFile, 'nameserver 127.0.0.1\n');
execFileSync('ip', ['link', 'set', 'lo', 'up']);
execFileSync('mount', ['--bind', resolverFile, '/etc/resolv.conf']);
const { urls, healthy } = await startWorld(hosts, badShare);
const lineFor = client === 'curl' ? (url) => `url=${url}\noutput=/dev/null\n` : (url) => `${url}\n`;
writeFileSync(listFile, urls.map(lineFor).join(''));

/** Each writes a line that matches `DELIVERED` for each record. The peers get forbear's default timeouts. */
const COMMANDS = {
  command: [
    process.execPath,
    new URL('../node_modules/forbear/pkg/cli.js', import.meta.url).pathname,
    'collect',
    '-s',
    listFile,
  ],
  curl: [
    ...['curl', '-s', '--parallel', '--parallel-max', '256', '--connect-timeout', '10', '--max-time', '20'],
    ...['-w', '%{stderr}status %{http_code}\n', '--config', listFile],
  ],
};
const DELIVERED = /^status 200$|"body":/;
const command = COMMANDS[client] ?? [
  process.execPath,
  new URL('./clients.js', import.meta.url).pathname,
  client,
  listFile,
];

const startedAt = performance.now();
const seconds = () => (performance.now() - startedAt) / 1000;
const child = spawn('sh', ['-c', 'ulimit -n 1024 && exec "$@" 2>&1', 'sh', ...command], {
  env: { PATH: process.env.PATH },
  stdio: ['ignore', 'pipe', 'inherit'],
});
let [delivered, mostAtSeconds, peakBytes] = [0, undefined, 0];

function readPeak() {
  const kibibytes = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'latin1'))?.[1];
  peakBytes = Math.max(peakBytes, 1024 * Number(kibibytes ?? 0));
}

/** The bad hosts' own timeouts are not waited for. */
function finish() {
  if (child.exitCode === null && child.signalCode === null) readPeak();
  child.kill('SIGKILL');
  rmSync(folder, { recursive: true, force: true });
  console.log(JSON.stringify({ delivered: delivered / healthy, mostAtSeconds, seconds: seconds(), peakBytes }));
  process.exit();
}

createInterface(child.stdout).on('line', (line) => {
  if (!DELIVERED.test(line)) return;
  if (++delivered >= 0.99 * healthy) mostAtSeconds ??= seconds();
  if (delivered === healthy) finish();
});
child.on('close', finish);
setInterval(() => child.exitCode === null && child.signalCode === null && readPeak(), 1000);
setTimeout(finish, 1000 * mostSeconds);
