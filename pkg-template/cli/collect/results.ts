// -o of `forbear collect`.
//
// A result is written here first and to the journal second, and a run can die in between. So the next run takes every
// line that it finds here as done, and tells the journal. An item that is fetched again gets a new line, and the old
// one goes when the file is closed.

import { accessSync, constants, existsSync, renameSync, rmSync, statSync } from 'node:fs';
import type { Outcome } from 'forbear';
import { LineFile } from '../../journal/line-file.ts';
import { Lock } from '../../journal/lock.ts';
import { realPath } from '../../journal/real-path.ts';
import { onFile, usageError } from '../failure.ts';
import { isStream, openSink } from '../sink.ts';
import { headOf, isTornResult, type ResultHead } from './result-lines.ts';
import type { RunJournal } from './run-journal.ts';
import { Superseded } from './superseded.ts';

export interface Results {
  /** How many results it held at the start; `undefined` for a stream, which cannot be read back. */
  readonly inherited?: number;
  /** Where the file's earlier contents are, while a run without a journal is replacing them. */
  readonly backup?: string | undefined;
  /**
   * Changes the file for the first time, so it comes after all else that could stop the run from starting. `adopts`
   * says whether a line makes its item done. The earlier lines are kept if there is a journal, or the run `isShared`.
   */
  begin(journal: RunJournal | undefined, adopts: boolean, isShared: boolean): void;
  add(id: string, line: string): void | Promise<void>;
  /** `isComplete` says that the run has all that can be had. */
  close(isComplete: boolean): void;
}

export function openResults(name: string): Results {
  if (!isStream(name)) return onFile('write', name, () => new ResultsFile(name));
  const sink = openSink(name);
  return { begin() {}, add: (_id, line) => sink(`${line}\n`), close() {} };
}

class ResultsFile implements Results {
  inherited = 0;
  backup: string | undefined;
  readonly #name: string;
  readonly #lock: Lock;
  readonly #path: string;
  #file!: LineFile;
  #superseded: Superseded | undefined;

  constructor(name: string) {
    this.#name = name;
    this.#path = realPath(name);
    this.#lock = new Lock(this.#path, (holder) => usageError(`${name} is being written by ${holder}`));
  }

  begin(journal: RunJournal | undefined, adopts: boolean, isShared: boolean): void {
    const appends = journal !== undefined || isShared;
    onFile('write', this.#name, () => {
      const earlier = statSync(this.#path, { throwIfNoEntry: false });
      // Renaming would get past a file's being read-only.
      if (earlier) accessSync(this.#path, constants.W_OK);
      if (!appends && earlier?.size) this.backup = setAside(this.#path);
      this.#file = new LineFile(this.#path, earlier?.mode);
      if (appends) this.#reconcile(adopts ? journal : undefined);
    });
  }

  add(id: string, line: string): void {
    this.#lock.check();
    onFile('write', this.#name, () => {
      this.#file.append(line);
      this.#superseded?.replace(id);
    });
  }

  close(isComplete: boolean): void {
    onFile('write', this.#name, () => {
      const copy = this.#superseded?.copyWithout(this.#path, this.#name);
      this.#file.close();
      copy?.moveTo(this.#path);
    });
    if (isComplete && this.backup) {
      rmSync(this.backup, { force: true });
      this.backup = undefined;
    }
    this.#lock.release();
  }

  /** Tells `journal` that the items of the earlier lines are done. */
  #reconcile(journal: RunJournal | undefined): void {
    this.#superseded = new Superseded(this.#file);
    let lineNumber = 0;
    const adopt = (line: Buffer, offset: number): void => {
      lineNumber++;
      const head = headOf(line);
      if (!head && line.toString('latin1').trim() === '') return;
      if (!head) {
        throw usageError(
          `line ${lineNumber} of ${this.#name} is not a result of forbear collect, which with --journal or --queue adds to that file; ` +
            'name another',
        );
      }
      this.inherited++;
      this.#superseded?.inherit(head.id, offset);
      const record = journal?.peek(head.id);
      if (!journal || record?.reason === 'ok') return;
      // A refresh that failed has left what it knew of this version.
      const { added, etag, lastModified } = record ?? {};
      journal.set(head.id, { ...outcomeOf(head), added, etag, lastModified });
    };
    const end = this.#file.scan(0, (buffer, start, end, offset) => adopt(buffer.subarray(start, end), offset));
    const tail = this.#file.read(end, this.#file.size - end);
    if (isTornResult(tail)) this.#file.truncate(end);
    else {
      adopt(tail, end);
      this.#file.append('');
    }
  }
}

function setAside(path: string): string {
  let backup = `${path}.old`;
  for (let number = 2; existsSync(backup); number++) backup = `${path}.old${number}`;
  renameSync(path, backup);
  return backup;
}

function outcomeOf({ id, url, status, attempts }: ResultHead): Outcome {
  const unknown = { method: null, elapsedMs: 0, waitedMs: 0 };
  return { id, url, reason: 'ok', category: null, status, attempts, ...unknown, nextEligibleAt: null };
}
