// The service worker. The browser may stop it at any moment, so all that matters is in storage:
//
//   job          { urls, state: 'running' | 'waiting' | 'done', rounds }
//   page:URL     { outcome, text }

import { createClient } from 'forbear';
import { extensionJournal, extensionStore } from 'forbear/extension';

/** @typedef {{ urls: string[], state: 'running' | 'waiting' | 'done', rounds: number }} Job */

/** How often a job comes back by itself for pages that could be had later. */
const MOST_ROUNDS = 5;

const storage = chrome.storage.local;
const journal = extensionJournal(storage, 'pages');
// A worker is stopped after 30 s of idleness, so a longer wait is left to an alarm.
const client = createClient({ store: extensionStore(storage), maxWaitMs: 20_000, perHost: { concurrency: 2 } });

let running = Promise.resolve();
let stop = new AbortController();

/**
 * Runs one thing at a time, since a journal has one writer.
 * @param {(signal: AbortSignal) => Promise<void>} work
 * @returns {void}
 */
function schedule(work) {
  const { signal } = stop;
  running = running.then(() => work(signal)).catch((error) => void (signal.aborted || console.error(error)));
}

/**
 * @param {Job} job
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
async function collect(job, signal) {
  await storage.set({ job: { ...job, state: 'running' } });
  // If the worker is stopped, this starts it again.
  await chrome.alarms.create('resume', { periodInMinutes: 0.5 });
  let when = Infinity;
  // Pages that have been fetched and not yet saved are fetched again after a stop, so few are allowed.
  for await (const { item, value, outcome } of client.collect(job.urls, { journal, signal, maxPending: 16 })) {
    // The journal records an item only after this, so a stop in between costs a request and never a page.
    await storage.set({ [`page:${item}`]: { outcome, text: value } });
    when = Math.min(when, outcome.nextEligibleAt ?? Infinity);
  }
  const rounds = job.rounds + 1;
  const comesBack = when < Infinity && rounds < MOST_ROUNDS;
  if (comesBack) await chrome.alarms.create('resume', { when: Math.max(when, Date.now() + 30_000) });
  else await chrome.alarms.clear('resume');
  await storage.set({ job: { ...job, rounds, state: comesBack ? 'waiting' : 'done' } });
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
async function resume(signal) {
  const { job } = await storage.get('job');
  if (!job || job.state === 'done') return;
  // A waiting job goes on when its alarm has gone off, or has been lost with a restart of the browser.
  if (job.state === 'running' || !(await chrome.alarms.get('resume'))) await collect(job, signal);
}

/**
 * @param {string[]} urls
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
async function start(urls, signal) {
  const { job } = await storage.get('job');
  // The same list again repairs what failed. Another list starts afresh.
  if (job && job.urls.join('\n') !== urls.join('\n')) {
    await journal.clear();
    await storage.remove(job.urls.map((url) => `page:${url}`));
  }
  await collect({ urls, state: 'running', rounds: 0 }, signal);
}

chrome.runtime.onMessage.addListener(({ urls }, _sender, respond) => {
  if (urls) {
    stop.abort();
    stop = new AbortController();
    schedule((signal) => start(urls, signal));
  }
  respond();
});
chrome.alarms.onAlarm.addListener(() => schedule(resume));
chrome.runtime.onStartup.addListener(() => schedule(resume));
schedule(resume);
