// The files of one run, opened and closed together.

import type { List } from '../../bullmq/list.ts';
import type { Flags } from '../flags/parse.ts';
import type { Interruption } from '../interruption.ts';
import { isStream } from '../sink.ts';
import { type Bodies, bodiesInFolder, inlineBodies } from './bodies.ts';
import { type Failures, openFailures } from './failures.ts';
import { idNames } from './id-names.ts';
import type { Namer } from './naming.ts';
import { PathNames } from './path-names.ts';
import { openResults, type Results } from './results.ts';
import { RunJournal } from './run-journal.ts';

interface Naming {
  /** The real paths of the run's own files, which no body may replace. */
  ownPaths: string[];
  hasHostFolders: boolean;
  /** With it, the processes agree on each name. */
  queue: List | undefined;
}

export class RunFiles {
  readonly journal: RunJournal | undefined;
  readonly results: Results;
  readonly failures: Failures;
  readonly bodies: Bodies;
  readonly #flags: Flags;

  constructor(flags: Flags, naming: Naming, interruption: Interruption) {
    this.#flags = flags;
    const { output = '-', journal, failed, outDir, maxFilesize } = flags;
    // The locks come first, so that a second process disturbs nothing of the first one's.
    this.journal = journal === undefined ? undefined : new RunJournal(journal, flags.refresh ? outDir : undefined);
    this.results = openResults(output);
    this.failures = openFailures(failed);
    const locked = journal ?? (isStream(output) ? undefined : output);
    this.bodies =
      outDir === undefined
        ? inlineBodies(maxFilesize)
        : bodiesInFolder(outDir, locked, (real) => this.#namerFor(real, naming), interruption, maxFilesize);
  }

  /** Changes -o for the first time. */
  begin(followsLinks: boolean): void {
    const { refresh, names, queue } = this.#flags;
    // A line of -o lacks the links, validator and file name that a journal keeps, so its item has to be fetched again.
    this.results.begin(this.journal, !followsLinks && !refresh && names !== 'path', queue !== undefined);
  }

  /** The results reach the disk before the journal that vouches for them. */
  close(reachedEnd: boolean, isComplete: boolean): void {
    if (reachedEnd) this.failures.deliver();
    this.results.close(isComplete);
    this.journal?.close();
  }

  #namerFor(folder: string, { ownPaths, hasHostFolders, queue }: Naming): Namer {
    if (this.#flags.names !== 'path') return idNames(folder, ownPaths);
    const names = new PathNames(folder, ownPaths, hasHostFolders, queue);
    this.journal?.forEachFile((file, id) => names.reserve(file, id));
    return (file) => names.nameOf(file);
  }
}
