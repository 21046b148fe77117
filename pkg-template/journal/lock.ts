// One writer for a file. Node has no flock, and the lock packages make a dead owner's lock block until it times out.
//
// Each claimant puts an empty file, named after its process, in the folder FILE.lock, and then looks for others. Of two
// that race, at least one sees the other, and nobody ever has to replace a file that someone else may be replacing.

import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, rmdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isAlive, thisProcess } from './process-identity.ts';

/** A process on another machine or in another container cannot be asked, so its claim lasts this long unless renewed. */
const LEASE_MS = 30_000;
const RENEW_EVERY_MS = 2000;
const CLAIM_NAME = /^(\d+)-(\d+)-([0-9a-f]+)-[0-9a-f]+$/;

const held = new Set<Lock>();

function releaseAll(): void {
  for (const lock of held) lock.release();
}

export class Lock {
  readonly #folder: string;
  readonly #claim: string;
  readonly #refuse: (holder: string) => Error;
  readonly #timer: NodeJS.Timeout;
  #renewedAt = Date.now();
  #isLost = false;

  /** `realPath` has its links resolved, so that every name of the file leads to one lock. */
  constructor(realPath: string, refuse: (holder: string) => Error) {
    const { pid, started, space } = thisProcess();
    const name = `${pid}-${started}-${space}-${randomBytes(4).toString('hex')}`;
    this.#folder = `${realPath}.lock`;
    this.#claim = join(this.#folder, name);
    this.#refuse = refuse;
    this.#stakeClaim();
    this.#timer = setInterval(() => this.#renew(), RENEW_EVERY_MS);
    this.#timer.unref();
    if (held.size === 0) process.on('exit', releaseAll);
    held.add(this);
    try {
      for (const other of readdirSync(this.#folder)) if (other !== name) this.#clearOrRefuse(other, space);
    } catch (error) {
      this.release();
      throw error;
    }
  }

  /** Throws if this process stood still for so long that another took the file. */
  check(): void {
    if (Math.abs(Date.now() - this.#renewedAt) > RENEW_EVERY_MS) this.#renew();
    if (this.#isLost) throw this.#refuse('whoever removed the lock of this process');
  }

  release(): void {
    clearInterval(this.#timer);
    held.delete(this);
    if (held.size === 0) process.off('exit', releaseAll);
    try {
      rmSync(this.#claim, { force: true });
      rmdirSync(this.#folder);
    } catch {
      // Another claim is in the folder.
    }
  }

  #stakeClaim(): void {
    // Users of flock(1) choose this name too, and the system's error would seem to be about the locked file.
    if (statSync(this.#folder, { throwIfNoEntry: false })?.isFile()) {
      const message = `the file ${this.#folder} is in the way of forbear's lock; delete it, or give it another name`;
      throw Object.assign(new Error(message), { code: 'EEXIST' });
    }
    for (let triesLeft = 3; ; triesLeft--) {
      mkdirSync(this.#folder, { recursive: true });
      try {
        writeFileSync(this.#claim, '', { flag: 'wx' });
        return;
      } catch (error) {
        // The last owner removed the folder in between.
        if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || triesLeft === 0) throw error;
      }
    }
  }

  #clearOrRefuse(name: string, ownSpace: string): void {
    const [, pid, started, space] = CLAIM_NAME.exec(name) ?? [];
    if (!pid || !started || !space) return;
    const claim = join(this.#folder, name);
    if (space === ownSpace) {
      if (isAlive({ pid: Number(pid), started, space })) throw this.#refuse(`process ${pid}`);
    } else if (Date.now() - (statSync(claim, { throwIfNoEntry: false })?.mtimeMs ?? 0) < LEASE_MS) {
      throw this.#refuse(
        `a process on another machine or in another container (if that has died, its lock ends within ${LEASE_MS / 1000} s)`,
      );
    }
    rmSync(claim, { force: true });
  }

  #renew(): void {
    const now = new Date();
    this.#renewedAt = now.getTime();
    try {
      utimesSync(this.#claim, now, now);
    } catch (error) {
      this.#isLost ||= (error as NodeJS.ErrnoException).code === 'ENOENT';
    }
  }
}
