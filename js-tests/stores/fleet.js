// Fleets of real processes and isolates, for the tests and the benchmark. `t` is anything with an `after(cleanUp)`.

import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { temporaryFolder, testsFolder } from '../support/programs.js';
import { deno, offline, startWorkerd, workerFrom } from '../support/runtimes.js';

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** The program prints its port, and ends when its input does. */
async function startProcess(t, program, args) {
  const env = { ...process.env, ...offline };
  const child = spawn(program, args, { cwd: testsFolder, env, stdio: ['pipe', 'pipe', 'inherit'] });
  const kill = () => child.kill('SIGKILL');
  t.after(kill);
  for await (const port of createInterface(child.stdout)) return { url: `http://127.0.0.1:${port}`, kill };
  throw new Error(`${args.join(' ')} ended early`);
}

/** A Node process that connects to each plan's `redisUrl`. */
export function startNodeMember(t, { library = 'ioredis', clockErrorMs = 0 } = {}) {
  return startProcess(t, process.execPath, [fixture('node-member.js'), library, String(clockErrorMs)]);
}

/** Half use node-redis, and half ioredis. */
export function startNodeFleet(t, size) {
  return Promise.all(times(size, (index) => startNodeMember(t, { library: index % 2 ? 'node-redis' : 'ioredis' })));
}

/** Deno processes on one KV file. */
export async function startDenoFleet(t, size) {
  const folder = temporaryFolder(t);
  const flags = ['--no-prompt', '--no-lock', '--cached-only', '--node-modules-dir=manual', '--unstable-kv'];
  const permissions = ['--allow-net=127.0.0.1', '--allow-read', `--allow-write=${folder}`];
  const args = ['run', ...flags, ...permissions, fixture('deno-member.js'), join(folder, 'kv')];
  // The first creates the database.
  const first = await startProcess(t, deno, args);
  return [first, ...(await Promise.all(times(size - 1, () => startProcess(t, deno, args))))];
}

/** Isolates of one workerd on one Durable Object namespace. */
export async function startWorkerdFleet(t, size) {
  const worker = await workerFrom(fixture('workerd-member.js'));
  const HOSTS = { className: 'HostCoordinator', scriptName: 'coordinator', useSQLite: true };
  const names = times(size, (index) => `member-${index}`);
  const common = { ...worker, durableObjects: { HOSTS }, unsafeDirectSockets: [{ host: '127.0.0.1' }] };
  const { miniflare } = await startWorkerd(t, {
    workers: ['coordinator', ...names].map((name) => ({ name, ...common })),
  });
  return Promise.all(names.map(async (name) => ({ url: await miniflare.unsafeGetDirectURL(name) })));
}

/**
 * Has every member work on `plan` (see fixtures/member.js). `finished`, `peek()` and `stop()` each give the members'
 * logs: when they have ended, as they stand, and when the calls already started have ended.
 */
export function runFleet(members, plan) {
  const id = crypto.randomUUID();
  async function tell({ url }, order) {
    const response = await fetch(url, { method: 'POST', body: JSON.stringify({ order, id, plan }) });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  const tellAll = (order) => Promise.all(members.map((member) => tell(member, order)));
  const finished = tellAll('run');
  // A test that has failed, or has killed a member, never asks.
  finished.catch(() => {});
  return { finished, peek: () => tellAll('peek'), stop: () => tellAll('stop').then(() => finished) };
}

/** The entries of one kind from every log, in order of time. */
export function merged(logs, kind) {
  return logs.flatMap((log) => log[kind]).sort((a, b) => a.at - b.at);
}

/** The most of the sorted `sends` that start within any `windowMs`. */
export function busiest(sends, windowMs = 1000) {
  let [most, first] = [0, 0];
  for (const [last, { at }] of sends.entries()) {
    while (at - sends[first].at >= windowMs) first++;
    most = Math.max(most, last - first + 1);
  }
  return most;
}

/** Requests a second, from the first of the sorted `sends` to the last. */
export function averageRate(sends) {
  return ((sends.length - 1) * 1000) / (sends.at(-1).at - sends[0].at);
}
