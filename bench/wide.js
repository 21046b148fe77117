// A list with a few URLs on each of very many hosts, some of them bad, under a limit of 1,024 open files.
// It runs in a network namespace of its own, with its own resolver, so nothing leaves the machine.

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { number, percent, table } from './support/report.js';

export const packages = ['@crawlee/http'];

/** A peer is stopped after this long. */
const PEER_SECONDS = 120;

/** @type {import('./wide/run.js').Job[]} */
const JOBS = [
  { key: 'clean', title: '`collect`, with no bad hosts', client: 'forbear', hosts: 20_000, badShare: 0 },
  { key: 'library', title: '`collect`', client: 'forbear', hosts: 20_000, badShare: 0.03 },
  { key: 'command', title: '`forbear collect`', client: 'command', hosts: 20_000, badShare: 0.03 },
  ...[
    ['curl', '`curl --parallel`'],
    ['pool', 'a pool of `fetch`'],
    ['crawlee', "Crawlee's `HttpCrawler`"],
  ].map(([key, title]) => ({ key, title, client: key, hosts: 20_000, badShare: 0.03, mostSeconds: PEER_SECONDS })),
  { key: 'million', title: '`collect`, ten times the list', client: 'forbear', hosts: 200_000, badShare: 0.03 },
];

/** @type {(options: import('./main.js').Options) => Promise<string>} */
export async function measure({ only = '' }) {
  const rows = [];
  for (const job of JOBS.filter(({ key }) => key.includes(only))) {
    const script = new URL('./wide/run.js', import.meta.url).pathname;
    const flags = ['--map-root-user', '--net', '--mount'];
    const { stdout } = await promisify(execFile)('unshare', [...flags, process.execPath, script, JSON.stringify(job)]);
    const { delivered, mostAtSeconds, seconds, peakBytes } = JSON.parse(stdout);
    const most = mostAtSeconds === undefined ? `not in ${number(seconds)} s` : `${number(mostAtSeconds, 1)} s`;
    rows.push([job.title, percent(delivered), most, `${number(peakBytes / 1e6)} MB`]);
    console.error(`  ${rows.at(-1).join(', ')}`);
  }
  return table(['Client', 'Healthy records', '99% of them after', 'Peak memory'], rows);
}
