import { closeSync, fchmodSync, fsyncSync, openSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { onFile } from './failure.ts';

/** A temporary file that takes another's place once it is whole. */
export class StagedFile {
  readonly path: string;
  /** What messages call it. */
  readonly #name: string;
  #fd: number | undefined;

  constructor(
    path: string,
    name: string,
    { mode = 0o666, appends = false }: { mode?: number; appends?: boolean } = {},
  ) {
    this.path = path;
    this.#name = name;
    this.#fd = onFile('write', name, () => openSync(path, appends ? 'a' : 'wx', mode));
  }

  /** Stages a replacement for `target` with that file's permissions, so that a private file stays private. */
  static replacing(target: string, path: string, name: string, modeIfNew?: number): StagedFile {
    const mode = statSync(target, { throwIfNoEntry: false })?.mode;
    const file = new StagedFile(path, name, { mode: mode ?? modeIfNew });
    try {
      if (mode !== undefined) fchmodSync(file.fd, mode & 0o777);
    } catch {
      // Some file systems have no permissions.
    }
    return file;
  }

  /** The same under a fixed name beside `target`, so that it takes the place of one that a killed run left. */
  static beside(target: string, name: string): StagedFile {
    const partial = `${target}.forbear-partial`;
    onFile('write', name, () => rmSync(partial, { force: true }));
    const file = StagedFile.replacing(target, partial, name);
    process.once('exit', () => file.discard());
    return file;
  }

  write(bytes: Uint8Array | string): void {
    onFile('write', this.#name, () => writeFileSync(this.fd, bytes));
  }

  /** For a caller that writes by itself. */
  get fd(): number {
    return this.#fd as number;
  }

  flush(): void {
    onFile('write', this.#name, () => fsyncSync(this.fd));
  }

  close(): void {
    const fd = this.#fd;
    this.#fd = undefined;
    if (fd !== undefined) onFile('write', this.#name, () => closeSync(fd));
  }

  moveTo(target: string): void {
    this.close();
    onFile('write', this.#name, () => renameSync(this.path, target));
  }

  discard(): void {
    this.close();
    rmSync(this.path, { force: true });
  }
}
