import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Journal, JournalRecord } from 'forbear';
import { fileJournal } from '../../journal/file-journal.ts';
import { LineFile } from '../../journal/line-file.ts';
import type { FileJournal } from '../../types/node.d.ts';
import { onFile } from '../failure.ts';
import type { Failure } from './failures.ts';

/** What the command keeps in a record beside the library's fields. */
export interface Notes extends Pick<Failure, 'finalUrl' | 'fullUrl' | 'hadOwnRequest'> {
  /** Of a failure. A later run cannot learn them for an item that it skips. */
  line?: number;
  page?: number | undefined;
  error?: string | undefined;
  /** Where it came from, in the words of the log. */
  place?: string | undefined;
  /** Its name in --out-dir, where that depends on the other items. */
  file?: string | undefined;
  /** In a crawl, where the page or the redirect leads. */
  links?: string[] | undefined;
}

export type RunRecord = JournalRecord & Notes;

/** --journal. It also notices the failures that the library skips as final, which still belong in --failed. */
export class RunJournal implements Journal {
  readonly #name: string;
  readonly #file: FileJournal;
  readonly #outDir: string | undefined;
  /** Items that failed in an earlier run, and have had no result in this one. */
  readonly #unanswered = new Set<string>();
  #latest: { id: string; notes: Notes } | undefined;

  /** An item whose file is missing from `outDir` is fetched afresh. */
  constructor(name: string, outDir?: string) {
    this.#outDir = outDir;
    this.#name = name;
    this.#file = onFile('write', name, () => fileJournal(name));
  }

  /** For the library. The command's own questions go to `peek`. */
  get(id: string): RunRecord | undefined {
    const record = this.peek(id);
    if (record?.file && this.#outDir && !existsSync(join(this.#outDir, record.file))) return undefined;
    if (record && record.reason !== 'ok') this.#unanswered.add(id);
    return record;
  }

  peek(id: string): RunRecord | undefined {
    return onFile('read', this.#name, () => this.#file.get(id));
  }

  set(id: string, record: JournalRecord): void {
    this.#unanswered.delete(id);
    // A refresh that brought no new body must not hide the pages that the old one led to.
    const links = record.reason !== 'ok' || record.status === 304 ? this.peek(id)?.links : undefined;
    const whole: RunRecord = { ...record, links, ...(this.#latest?.id === id && this.#latest.notes) };
    onFile('write', this.#name, () => this.#file.set(id, whole));
  }

  /** Adds to the record of the latest result, which the library writes when the next is asked for. */
  note(id: string, notes: Notes): void {
    this.#latest = { id, notes: { ...(this.#latest?.id === id && this.#latest.notes), ...notes } };
    this.#unanswered.delete(id);
  }

  /** Visits the file names in the records, oldest first. */
  forEachFile(visit: (file: string, id: string) => void): void {
    onFile('read', this.#name, () => {
      const lines = new LineFile(this.#name);
      lines.scan(0, (buffer, start, end) => {
        const line = buffer.subarray(start, end);
        if (!line.includes('"file":')) return;
        const { file, id } = JSON.parse(line.toString());
        if (typeof file === 'string') visit(file, id);
      });
      lines.close();
    });
  }

  /** Right only once the run has reached the end of its list. */
  *skippedFailures(): Generator<Failure & Pick<Notes, 'place'>, void> {
    for (const id of this.#unanswered) {
      // These URLs have their queries, which stay out of --failed.
      const { added: _added, links: _links, ...failure } = this.peek(id) as RunRecord;
      yield failure as Failure;
    }
  }

  close(): void {
    onFile('write', this.#name, () => this.#file.close());
  }
}
