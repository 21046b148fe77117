// -o of `forbear collect`.
//
// A result is written here first and to the journal second, and a run can die in between. So the next run takes every
// line that it finds here as done, and tells the journal.

import { accessSync, constants, existsSync, renameSync, rmSync, statSync } from 'node:fs';
import type { Journal, Outcome } from 'forbear';
import { LineFile } from '../../journal/line-file.ts';
import { Lock } from '../../journal/lock.ts';
import { realPath } from '../../journal/real-path.ts';
import { onFile, usageError } from '../failure.ts';
import { isStream, openSink } from '../sink.ts';
import { headOf, isTornResult, type ResultHead } from './result-lines.ts';

export interface Results {
  /** How many results it held at the start; `undefined` for a stream, which cannot be read back. */
  readonly inherited?: number;
  /** Where the file's earlier contents are, while a run without a journal is replacing them. */
  readonly backup?: string | undefined;
  /** Changes the file for the first time, so it comes after all else that could stop the run from starting. */
  begin(journal: Journal | undefined): void;
  add(line: string): void | Promise<void>;
  /** `isComplete` says that the run has all that can be had. */
  close(isComplete: boolean): void;
}

export function openResults(name: string): Results {
  if (!isStream(name)) return onFile('write', name, () => new ResultsFile(name));
  const sink = openSink(name);
  return { begin() {}, add: (line) => sink(`${line}\n`), close() {} };
}

class ResultsFile implements Results {
  inherited = 0;
  backup: string | undefined;
  readonly #name: string;
  readonly #lock: Lock;
  readonly #path: string;
  #file!: LineFile;

  constructor(name: string) {
    this.#name = name;
    this.#path = realPath(name);
    this.#lock = new Lock(this.#path, (holder) => usageError(`${name} is being written by ${holder}`));
  }

  begin(journal: Journal | undefined): void {
    onFile('write', this.#name, () => {
      const earlier = statSync(this.#path, { throwIfNoEntry: false });
      // Renaming would get past a file's being read-only.
      if (earlier) accessSync(this.#path, constants.W_OK);
      if (!journal && earlier?.size) this.backup = setAside(this.#path);
      this.#file = new LineFile(this.#path, earlier?.mode);
      if (journal) this.#reconcile(journal);
    });
  }

  add(line: string): void {
    this.#lock.check();
    onFile('write', this.#name, () => this.#file.append(line));
  }

  close(isComplete: boolean): void {
    onFile('write', this.#name, () => this.#file.close());
    if (isComplete && this.backup) {
      rmSync(this.backup, { force: true });
      this.backup = undefined;
    }
    this.#lock.release();
  }

  #reconcile(journal: Journal): void {
    let lineNumber = 0;
    const adopt = (line: Buffer): void => {
      lineNumber++;
      const head = headOf(line);
      if (!head && line.toString('latin1').trim() === '') return;
      if (!head) {
        throw usageError(
          `line ${lineNumber} of ${this.#name} is not a result of forbear collect, which with --journal adds to that file; ` +
            'name another',
        );
      }
      this.inherited++;
      if ((journal.get(head.id) as Outcome | undefined)?.reason !== 'ok') journal.set(head.id, outcomeOf(head));
    };
    const end = this.#file.scan(0, (buffer, start, end) => adopt(buffer.subarray(start, end)));
    const tail = this.#file.read(end, this.#file.size - end);
    if (isTornResult(tail)) this.#file.truncate(end);
    else {
      adopt(tail);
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
