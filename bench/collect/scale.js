// Long lists, long journals and long queues.

import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { createClient } from 'forbear';
import { fileJournal } from 'forbear/node';
import { isolated, isolatedWith } from '../support/isolated.js';
import { linearTarget, megabytes, number, table, target } from '../support/report.js';
import { stubs } from '../support/stubs.js';

const ORIGIN = 'http://127.0.0.1';
const MILLION = 1_000_000;
const MOST_RESIDENT = 150e6;
/** Node 20's default. Node 24 sizes its young generation by the machine's memory. */
const SMALL_YOUNG_HEAP = '--max-semi-space-size=16';
const MOST_OPEN_SECONDS = 5;
/** Ten times the waiters would cost a third more at O(log n), and ten times as much at O(n). */
const MOST_ADMISSION_GROWTH = 2;
const TIMED_ADMISSIONS = 30_000;

/** @type {(count: number) => Promise<{ seconds: number, resident: number }>} */
export async function collectMany(count) {
  function* urls() {
    for (let index = 0; index < count; index++) yield `${ORIGIN}/parts/${index}`;
  }
  let [delivered, resident] = [0, 0];
  const start = performance.now();
  for await (const { ok } of createClient({ fetch: stubs.withBody }).collect(urls())) {
    if (ok && ++delivered % 1000 === 0) resident = Math.max(resident, process.memoryUsage.rss());
  }
  if (delivered !== count) throw new Error(`${delivered} of ${count} items were delivered`);
  return { seconds: (performance.now() - start) / 1000, resident };
}

/** As long as a default id. @type {(index: number) => string} */
const idOf = (index) => index.toString(16).padStart(32, '0');

/** @type {(path: string) => Promise<void>} */
export async function writeJournal(path) {
  const { outcome } = await createClient({ fetch: stubs.withBody }).request(ORIGIN);
  const journal = fileJournal(path);
  for (let index = 0; index < MILLION; index++) {
    journal.set(idOf(index), { ...outcome, id: idOf(index), url: `${ORIGIN}/parts/${index}` });
  }
  journal.close();
}

/** @type {(path: string) => { seconds: number, resident: number }} */
export function openJournal(path) {
  const start = performance.now();
  const journal = fileJournal(path);
  const complete = [0, MILLION - 1].every((index) => journal.get(idOf(index))?.reason === 'ok');
  const figures = { seconds: (performance.now() - start) / 1000, resident: process.memoryUsage.rss() };
  journal.close();
  if (!complete) throw new Error('The journal lost items');
  return figures;
}

/** Microseconds a call, while the queue stays at `waiters`. @type {(waiters: number) => Promise<number>} */
export async function admit(waiters) {
  const transport = () => nextTurn().then(stubs.bodiless);
  const client = createClient({ fetch: transport, perHost: { concurrency: 1, maxQueue: waiters + 1 } });
  const marks = [];
  let done = 0;
  async function worker() {
    // The first stretch warms up, and the second is timed.
    while (marks.length < 2) {
      await client.fetch(ORIGIN);
      if (++done % TIMED_ADMISSIONS === 0) marks.push(performance.now());
    }
  }
  await Promise.all(Array.from({ length: waiters + 1 }, worker));
  return ((marks[1] - marks[0]) * 1000) / TIMED_ADMISSIONS;
}

/** @returns {Promise<string[][]>} */
async function listRows() {
  const few = await isolated(import.meta.url, 'collectMany', MILLION / 10);
  const many = await isolated(import.meta.url, 'collectMany', MILLION);
  const capped = await isolatedWith([SMALL_YOUNG_HEAP], import.meta.url, 'collectMany', MILLION / 10);
  const row = (count, { seconds, resident }, verdict, note = 'from a generator') => [
    `${number(count)} items ${note}`,
    `${number(seconds, 1)} s`,
    verdict,
    megabytes(resident),
    target(`< ${megabytes(MOST_RESIDENT)}`, resident < MOST_RESIDENT),
  ];
  return [
    row(MILLION / 10, few, ''),
    row(MILLION, many, linearTarget(many.seconds / few.seconds)),
    row(MILLION / 10, capped, '', `with \`${SMALL_YOUNG_HEAP}\``),
  ];
}

/** @returns {Promise<string[]>} */
async function journalRow() {
  const folder = mkdtempSync(join(tmpdir(), 'forbear-journal-'));
  const path = join(folder, 'journal');
  try {
    await isolated(import.meta.url, 'writeJournal', path);
    const { seconds, resident } = await isolated(import.meta.url, 'openJournal', path);
    const name = `opening a journal of ${number(MILLION)} items (${megabytes(statSync(path).size)})`;
    const verdict = target(`< ${MOST_OPEN_SECONDS} s`, seconds < MOST_OPEN_SECONDS);
    return [name, `${number(seconds, 1)} s`, verdict, megabytes(resident), ''];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** @returns {Promise<string[][]>} */
async function admissionRows() {
  const few = await isolated(import.meta.url, 'admit', 1000);
  const many = await isolated(import.meta.url, 'admit', 10_000);
  const verdict = target(`≤ ${MOST_ADMISSION_GROWTH} × the row above`, many <= MOST_ADMISSION_GROWTH * few);
  return [
    ['one call among 1,000 waiters', `${number(few, 1)} µs`, '', '', ''],
    ['one call among 10,000 waiters', `${number(many, 1)} µs`, verdict, '', ''],
  ];
}

/** @returns {Promise<string>} */
export async function scaleTable() {
  const rows = [...(await listRows()), await journalRow(), ...(await admissionRows())];
  return table(['at scale', 'time', 'target', 'resident memory', 'target'], rows);
}
