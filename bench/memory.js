// What finished calls leave behind, and what sleeping calls hold.

import { setImmediate as nextTurn } from 'node:timers/promises';
import { liveBytes } from './support/heap.js';
import { isolated } from './support/isolated.js';
import { linearTarget, megabytes, number, table, target } from './support/report.js';
import { stubs } from './support/stubs.js';

const URL = 'http://127.0.0.1/parts/1';
const CALLS = 200_000;
const MOST_KEPT = 5e6;
const [FEW, MANY] = [10_000, 100_000];
const MOST_PER_SLEEPER = 4000;

/**
 * @param {'retryGet' | 'client.fetch'} api
 * @param {() => Promise<Response>} transport
 * @param {import('forbear').RetryPolicy} options
 * @returns {Promise<() => Promise<Response>>}
 */
async function caller(api, transport, options) {
  const { createClient, retryGet } = await import('forbear');
  if (api === 'retryGet') return () => retryGet(transport, options);
  const client = createClient({ fetch: transport, perHost: { maxQueue: MANY }, ...options });
  return () => client.fetch(URL);
}

/** @type {(api: 'retryGet' | 'client.fetch', stub: keyof typeof stubs) => Promise<number>} */
export async function keptBytes(api, stub) {
  const controller = new AbortController();
  const call = await caller(api, stubs[stub], { signal: controller.signal });
  async function callTimes(times) {
    for (let count = 1; count <= times; count++) {
      await (await call()).text();
      if (count % 250 === 0) await nextTurn();
    }
  }
  await callTimes(1);
  const before = await liveBytes();
  await callTimes(CALLS);
  const kept = (await liveBytes()) - before;
  // The signal and the client must outlive the measurement.
  await callTimes(1);
  controller.abort();
  return kept;
}

/** @type {(api: 'retryGet' | 'client.fetch', count: number) => Promise<{ bytes: number, ms: number }>} */
export async function sleepers(api, count) {
  const controller = new AbortController();
  const refuse = async () => new Response(null, { status: 503, headers: { 'retry-after': '600' } });
  const call = await caller(api, refuse, { signal: controller.signal, budgetMs: 3_600_000 });
  let woken = 0;
  const wake = () => woken++;
  call().then(wake, wake);
  const before = await liveBytes();

  let ms = -performance.now();
  for (let started = 1; started <= count; started++) {
    call().then(wake, wake);
    if (started % 250 === 0) await nextTurn();
  }
  ms += performance.now();
  const bytes = ((await liveBytes()) - before) / count;
  if (woken > 0) throw new Error(`${woken} calls ended instead of sleeping`);

  ms -= performance.now();
  controller.abort();
  while (woken <= count) await nextTurn();
  return { bytes, ms: ms + performance.now() };
}

/** @returns {Promise<string>} */
export async function measure() {
  const [kept, asleep] = [[], []];
  for (const api of ['retryGet', 'client.fetch']) {
    const row = [api];
    for (const stub of Object.keys(stubs)) {
      const bytes = await isolated(import.meta.url, 'keptBytes', api, stub);
      row.push(megabytes(bytes, 2), target(`< ${megabytes(MOST_KEPT)}`, bytes < MOST_KEPT));
    }
    kept.push(row);

    const few = await isolated(import.meta.url, 'sleepers', api, FEW);
    const many = await isolated(import.meta.url, 'sleepers', api, MANY);
    const cells = ({ bytes, ms }) => [number(bytes), target('≤ 4 KB', bytes <= MOST_PER_SLEEPER), `${number(ms)} ms`];
    const linear = linearTarget(many.ms / few.ms);
    asleep.push([`${number(FEW)} of ${api}`, ...cells(few), ''], [`${number(MANY)} of ${api}`, ...cells(many), linear]);
  }
  return [
    table(
      [`kept after ${number(CALLS)} calls on one signal`, 'without bodies', 'target', 'with bodies', 'target'],
      kept,
    ),
    table(['calls asleep at once', 'bytes each', 'target', 'time to start and cancel all', 'target'], asleep),
  ].join('\n\n');
}
