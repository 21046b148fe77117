// Handling together the responses that arrive together.
//
// Code that runs between system calls runs from cold caches, which more than doubles its cost. And a refusal in a batch
// is known before the requests that follow the others leave.

import { afterPoll } from '#module';

const jobs: (() => void)[] = [];

/** Runs `job` once every socket that is ready has been read, where the runtime can tell, and otherwise at once. */
export function inBatch(response: unknown, job: () => void): void {
  if (!afterPoll || !isFromNetwork(response)) job();
  else if (jobs.push(job) === 1) afterPoll(runJobs);
}

function runJobs(): void {
  for (const job of jobs.splice(0)) job();
}

/** A stub's response must not wait for real time, since its test may run on fake timers. */
function isFromNetwork(response: unknown): boolean {
  try {
    return (response as Response).type === 'basic';
  } catch {
    return false;
  }
}
