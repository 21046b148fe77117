// Handling together the successes that arrive together. Code that runs between system calls runs from cold caches,
// which more than doubles its cost.

import { afterPoll } from '#module';
import { FROM_NETWORK, type Marked } from './response-marks.ts';

const jobs: (() => void)[] = [];

/** Runs `job` once every socket that is ready has been read, if the response may wait, and otherwise at once. */
export function inBatch(response: unknown, job: () => void): void {
  if (!afterPoll || !mayWait(response)) job();
  else if (jobs.push(job) === 1) afterPoll(runJobs);
}

function runJobs(): void {
  for (const job of jobs.splice(0)) job();
}

/** A refusal must hold other requests back at once. A stub's response may be on fake timers, so it is never held. */
function mayWait(response: unknown): boolean {
  try {
    const known = response as Response & Marked;
    // Only fetch can make a response that is `basic`.
    return (known[FROM_NETWORK] || known.type === 'basic') && known.status < 400;
  } catch {
    return false;
  }
}
