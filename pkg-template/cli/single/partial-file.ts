// A download's bytes so far, kept beside its target with a record of which version of which URL they are.

import { createHash } from 'node:crypto';
import { lstatSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Lock } from '../../journal/lock.ts';
import type { BodyVersion } from '../../platform/command-options.ts';
import { CommandError, EXIT, onFile } from '../failure.ts';

/** docs/formats.md describes it. */
interface PartialRecord {
  format: string;
  /** A digest of the requested URL, which may hold a secret. */
  url: string;
  path: string;
  validator: string;
  size: number | null;
}

/** Which version of which URL a body is. */
export interface Source {
  url: URL;
  version: BodyVersion;
}

const FORMAT = 'forbear-partial-1';

export class PartialFile {
  readonly path: string;
  readonly #recordPath: string;
  readonly #name: string;
  readonly #lock: Lock;

  /** Throws if another process has it. */
  constructor(target: string, name: string) {
    // The target's own name may already be as long as a name can be.
    this.path = join(dirname(target), `.forbear-${digest(basename(target))}.partial`);
    this.#recordPath = `${this.path}.json`;
    this.#name = name;
    const refuse = (holder: string): Error => new CommandError(EXIT.write, `${name} is being written by ${holder}`);
    this.#lock = onFile('write', name, () => new Lock(this.path, refuse));
  }

  /** `undefined` if there is nothing to continue, or if it is not of `url`. */
  find(url?: URL): (BodyVersion & { bytes: number }) | undefined {
    try {
      const record: PartialRecord = JSON.parse(readFileSync(this.#recordPath, 'utf8'));
      const stats = lstatSync(this.path);
      // In a shared folder, someone else could have put it there.
      const isOwn = stats.isFile() && stats.uid === (process.geteuid?.() ?? stats.uid);
      const isWanted = record.format === FORMAT && (url === undefined || record.url === digest(url.href));
      if (!isWanted || !isOwn || stats.size === 0) return undefined;
      return { validator: record.validator, size: record.size, resource: record.path, bytes: stats.size };
    } catch {
      return undefined;
    }
  }

  /** The old bytes go before the new record comes, so that no crash leaves them under it. */
  startAfresh({ url, version: { resource, validator, size } }: Source): void {
    this.remove();
    const record: PartialRecord = { format: FORMAT, url: digest(url.href), path: resource, validator, size };
    onFile('write', this.#name, () =>
      writeFileSync(this.#recordPath, JSON.stringify(record), { flag: 'wx', mode: 0o600 }),
    );
  }

  remove(): void {
    for (const path of [this.path, this.#recordPath]) onFile('write', this.#name, () => rmSync(path, { force: true }));
  }

  /** Throws if this process stood still for so long that another took the file. */
  check(): void {
    this.#lock.check();
  }

  release(): void {
    this.#lock.release();
  }
}

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 24);
}
