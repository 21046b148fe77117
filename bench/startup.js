// What importing a library and making its first call add to a fresh Node.

import { execFileSync } from 'node:child_process';
import { median, number, table, target } from './support/report.js';

export const packages = ['ky', 'cockatiel'];

const RUNS = 21;
const MOST_MS = 10;

/** @type {[name: string, module: string, call: string][]} */
const CASES = [
  ['retryGet', 'forbear', 'library.retryGet(stub)'],
  ['client.fetch', 'forbear', 'library.createClient({ fetch: stub }).fetch(url)'],
  ['ky', 'ky', 'library.default(url, { fetch: stub })'],
  ['cockatiel', 'cockatiel', 'library.retry(library.handleAll, { maxAttempts: 3 }).execute(stub)'],
];

/** @type {(module: string, call: string) => [importMs: number, callMs: number]} */
function timeOnce(module, call) {
  const source = `
    const url = 'http://127.0.0.1/parts/1';
    const stub = async () => new Response('{}');
    // Node loads its fetch classes and its module loader at first use, whatever the library.
    await stub(new Request(url));
    await import('./support/stubs.js');
    const start = performance.now();
    const library = await import('${module}');
    const imported = performance.now();
    await ${call};
    const called = performance.now();
    console.log(JSON.stringify([imported - start, called - imported]));`;
  const output = execFileSync(process.execPath, ['--input-type=module', '--eval', source], {
    cwd: import.meta.dirname,
  });
  return JSON.parse(output);
}

/** @returns {Promise<string>} */
export async function measure() {
  const rounds = Array.from({ length: RUNS }, () => CASES.map(([, module, call]) => timeOnce(module, call)));
  const rows = CASES.map(([name, module], index) => {
    const runs = rounds.map((round) => [...round[index], round[index][0] + round[index][1]]);
    const times = [0, 1, 2].map((part) => median(runs.map((run) => run[part])));
    const verdict = module === 'forbear' ? target(`< ${MOST_MS} ms`, times[2] < MOST_MS) : '';
    return [name, ...times.map((ms) => `${number(ms, 1)} ms`), verdict];
  });
  return table(['in a fresh Node', 'import', 'first call', 'both', 'target'], rows);
}
