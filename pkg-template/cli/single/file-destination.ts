// -o FILE: written under another name, and moved into place once it is whole.

import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { realPath } from '../../journal/real-path.ts';
import { temporaryName } from '../../node/save-to.ts';
import { onFile } from '../failure.ts';
import { StagedFile } from '../staged-file.ts';
import { PartialFile, type Source } from './partial-file.ts';
import { WriteBehind } from './write-behind.ts';

export interface FileOptions {
  continues?: boolean;
  /** The permissions of a file that is new. */
  mode?: number;
  /** Hears of a write that fails after `write` has returned. */
  onFailure?(error: Error): void;
}

export class FileDestination {
  readonly isFile = true;
  readonly isTerminal = false;
  readonly exists: boolean;
  /** Only under -C, which also keeps it through a failure. */
  readonly continued: PartialFile | undefined;
  readonly #name: string;
  readonly #target: string;
  readonly #options: FileOptions;
  #partial: PartialFile | undefined;
  #file: StagedFile | undefined;
  #writer: WriteBehind | undefined;

  constructor(name: string, options: FileOptions) {
    this.#name = name;
    this.#options = options;
    this.#target = onFile('write', name, () => realPath(name));
    this.exists = existsSync(this.#target);
    for (const path of [dirname(this.#target), this.#target].filter(existsSync)) {
      onFile('write', name, () => accessSync(path, constants.W_OK));
    }
    if (options.continues) this.continued = this.#partial = new PartialFile(this.#target, name);
  }

  async begin(source: Source | undefined, keptBytes: number): Promise<void> {
    await this.#writer?.idle();
    this.#letGo();
    const partial = source && this.#claimPartial();
    if (!partial) return;
    if (keptBytes === 0) partial.startAfresh(source);
    this.#file = keptBytes
      ? new StagedFile(partial.path, this.#name, { appends: true })
      : StagedFile.replacing(this.#target, partial.path, this.#name);
  }

  async write(bytes: Uint8Array | string): Promise<void> {
    this.#partial?.check();
    this.#writer ??= new WriteBehind(this.#staged().fd, this.#name, this.#options.onFailure);
    await this.#writer.write(bytes);
  }

  async deliver(): Promise<void> {
    await this.#writer?.idle();
    this.#writer?.check();
    const file = this.#staged();
    file.flush();
    file.moveTo(this.#target);
    if (file.path === this.#partial?.path) this.#partial.remove();
  }

  async close(): Promise<void> {
    // After a signal, the process does not wait long for a disk that has stalled.
    process.once('exit', this.#cleanUp);
    await this.#writer?.idle();
    process.off('exit', this.#cleanUp);
    this.#cleanUp();
  }

  readonly #cleanUp = (): void => {
    this.#letGo();
    if (!this.continued?.find()) this.#partial?.remove();
    this.#partial?.release();
  };

  #staged(): StagedFile {
    const { mode } = this.#options;
    this.#file ??= StagedFile.replacing(this.#target, temporaryName(dirname(this.#target)), this.#name, mode);
    return this.#file;
  }

  /** Without -C too, so that a run that is killed can be continued. */
  #claimPartial(): PartialFile | undefined {
    try {
      this.#partial ??= new PartialFile(this.#target, this.#name);
    } catch {
      // Another run is writing the same target. This one can do so under a name of its own.
    }
    return this.#partial;
  }

  #letGo(): void {
    if (this.#file?.path === this.#partial?.path) this.#file?.close();
    else this.#file?.discard();
    this.#file = this.#writer = undefined;
  }
}
