// The files of one run, opened and closed together.

import { fstatSync, statSync } from 'node:fs';
import { realPath } from '../../journal/real-path.ts';
import { onFile, usageError } from '../failure.ts';
import type { Flags } from '../flags/parse.ts';
import type { Interruption } from '../interruption.ts';
import { isStream } from '../sink.ts';
import { type Bodies, bodiesInFolder, inlineBodies } from './bodies.ts';
import { type Failures, openFailures } from './failures.ts';
import { openResults, type Results } from './results.ts';
import { RunJournal } from './run-journal.ts';

export class RunFiles {
  readonly journal: RunJournal | undefined;
  readonly results: Results;
  readonly failures: Failures;
  readonly bodies: Bodies;

  constructor({ output = '-', journal, failed, outDir }: Flags, interruption: Interruption) {
    // The locks come first, so that a second process disturbs nothing of the first one's.
    this.journal = journal === undefined ? undefined : new RunJournal(journal);
    this.results = openResults(output);
    this.failures = openFailures(failed);
    const locked = journal ?? (isStream(output) ? undefined : output);
    this.bodies = outDir === undefined ? inlineBodies : bodiesInFolder(outDir, locked, interruption);
    this.results.begin(this.journal);
  }

  /** The results reach the disk before the journal that vouches for them. */
  close(reachedEnd: boolean, isComplete: boolean): void {
    if (reachedEnd) this.failures.deliver();
    this.results.close(isComplete);
    this.journal?.close();
  }
}

/** Refuses one file in two roles, where writing it would destroy the other, and a file whose folder is missing. */
export function checkFileNames(list: string, { output, journal, failed, dumpHeader }: Flags): void {
  if (journal === '-') throw usageError('--journal takes a file, not -');
  const roles = new Map<string, string>();
  const read = onFile('read', list, () =>
    list === '-' ? fstatSync(0, { bigint: true }) : statSync(list, { bigint: true }),
  );
  roles.set(`${read.dev}:${read.ino}`, 'the list');
  for (const [role, name] of Object.entries({
    '-o': output,
    '--journal': journal,
    '--failed': failed,
    '-D': dumpHeader,
  })) {
    if (name === undefined || isStream(name)) continue;
    const stats = statSync(name, { bigint: true, throwIfNoEntry: false });
    const identity = stats ? `${stats.dev}:${stats.ino}` : onFile('write', name, () => realPath(name));
    if (roles.has(identity)) throw usageError(`${name} is both ${roles.get(identity)} and ${role}`);
    roles.set(identity, role);
  }
}
