// --failed: every item of the list that has no result, as of the latest run.

import type { Outcome } from 'forbear';
import { realPath } from '../../journal/real-path.ts';
import { onFile } from '../failure.ts';
import { isStream, openSink } from '../sink.ts';
import { StagedFile } from '../staged-file.ts';
import { jsonLine } from './result-lines.ts';

/** An outcome, its line in the list, and the cause where a status does not give it. */
export type Failure = Outcome & {
  line: number;
  page?: number | undefined;
  error?: string | undefined;
  body?: string | undefined;
  finalUrl?: string | undefined;
  /** Under --full-urls. It lets the line serve in a list, unless the item had headers or a body, which are not kept. */
  fullUrl?: true | undefined;
  hadOwnRequest?: true | undefined;
};

export interface Failures {
  add(failure: Failure): void | Promise<void>;
  /** Replaces the earlier file, which only a run that reached the end of its list may do. */
  deliver(): void;
}

export function openFailures(name: string | undefined): Failures {
  if (name === undefined) return { add() {}, deliver() {} };
  if (isStream(name)) {
    const sink = openSink(name);
    return { add: (failure) => sink(`${jsonLine(failure)}\n`), deliver() {} };
  }
  const target = onFile('write', name, () => realPath(name));
  const file = StagedFile.beside(target, name);
  return {
    add: (failure) => file.write(`${jsonLine(failure)}\n`),
    deliver: () => file.moveTo(target),
  };
}

export function failureOfLine(line: number, error: string): Failure {
  const unsent = { status: null, attempts: 0, elapsedMs: 0, waitedMs: 0, nextEligibleAt: null };
  return {
    id: null,
    method: null,
    url: null,
    reason: 'not-retryable',
    category: 'bad-request',
    ...unsent,
    line,
    error,
  };
}
