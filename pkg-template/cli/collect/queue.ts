// --queue: the run's items are in a shared list.

import { UNREACHABLE } from '../../bullmq/connection.ts';
import { BAD_SETUP } from '../../bullmq/library.ts';
import { List } from '../../bullmq/list.ts';
import { CommandError, codeOf, EXIT, usageError } from '../failure.ts';
import { digest } from './digest.ts';
import { resumeActionOf } from './rules.ts';

/** `form` is `collect` or `crawl`, whose items differ. */
export async function openQueue(name: string, connection: object, form: string, method: string): Promise<List> {
  if (!/^[^:]+$/.test(name)) throw usageError('--queue takes a name with no colon');
  const list = new List(name, { connection });
  const owner = await list.claim(digest('\nform'), form);
  if (owner !== form) throw usageError(`the queue ${name} belongs to forbear ${owner}; give this run another name`);
  // If the list is at rest, its failures are retried as a journal's would be. A process that joins a running list leaves them.
  const { waiting, active } = await list.status();
  const item = { line: 0, url: '', method };
  if (waiting + active === 0) {
    await list.retryFailed(
      (outcome) =>
        outcome.reason === 'ok' ||
        resumeActionOf(item, { ...outcome, nextEligibleAt: outcome.nextEligibleAt && 0 }, new Headers(), false) ===
          'send',
    );
  }
  return list;
}

/** Gives any other error as it is. */
export function asCommandError(error: unknown): unknown {
  const exitCode = { [BAD_SETUP]: EXIT.usage, [UNREACHABLE]: EXIT.tryLater }[codeOf(error) ?? ''];
  return exitCode ? new CommandError(exitCode, (error as Error).message) : error;
}
