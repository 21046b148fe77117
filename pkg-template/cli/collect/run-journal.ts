import type { Journal, Outcome } from 'forbear';
import { fileJournal } from '../../journal/file-journal.ts';
import type { FileJournal } from '../../types/node.d.ts';
import { onFile } from '../failure.ts';
import type { Failure } from './failures.ts';

/** --journal. It also notices the failures that the library skips as final, which still belong in --failed. */
export class RunJournal implements Journal {
  readonly #name: string;
  readonly #file: FileJournal;
  /** Items that failed in an earlier run, and have had no result in this one. */
  readonly #unanswered = new Set<string>();
  #latestFailure: Failure | undefined;

  constructor(name: string) {
    this.#name = name;
    this.#file = onFile('write', name, () => fileJournal(name));
  }

  get(id: string): Outcome | undefined {
    const outcome = onFile('read', this.#name, () => this.#file.get(id));
    if (outcome && outcome.reason !== 'ok') this.#unanswered.add(id);
    return outcome;
  }

  set(id: string, outcome: Outcome): void {
    this.#unanswered.delete(id);
    // The failure has the item's line, which a later run cannot learn for an item that it skips.
    const record = this.#latestFailure?.id === id ? this.#latestFailure : outcome;
    onFile('write', this.#name, () => this.#file.set(id, record));
  }

  noteFailure(failure: Failure): void {
    this.#latestFailure = failure;
    if (failure.id !== null) this.#unanswered.delete(failure.id);
  }

  /** Right only once the run has reached the end of its list. */
  *skippedFailures(): Generator<Failure, void> {
    for (const id of this.#unanswered) yield this.#file.get(id) as Failure;
  }

  close(): void {
    onFile('write', this.#name, () => this.#file.close());
  }
}
