// The limit on open sockets. When it is reached, the connection that has been idle for longest makes room.

import { readFileSync } from 'node:fs';
import { codedError } from '../errors.ts';
import type { Connection } from './connection.ts';

/** Where the limit on open files is unknown, or high, it is the local ports that would run out. */
const MOST_BY_DEFAULT = 16_384;
/** The process keeps this share of its descriptors for other uses, and at least this many. */
const RESERVED_SHARE = 0.25;
const LEAST_RESERVED = 96;
const LEAST_BY_DEFAULT = 8;
/** Each idle connection holds a parser and its buffers. */
const MOST_IDLE = 256;
/** Under the default limit, a longer wait is a trouble of this machine, which costs a client no attempt. */
const LONGEST_WAIT_MS = 5000;

export class Sockets {
  readonly #most: number;
  readonly #isDefault: boolean;
  /** It is made once, since a stack trace costs as much as closing a socket. */
  readonly #eviction = codedError('ERR_NOT_SENT', 'The connection was closed to make room');
  #opening = 0;
  readonly #open = new Set<Connection>();
  readonly #idle = new Set<Connection>();
  readonly #waiters: (() => void)[] = [];

  constructor(most: number | undefined) {
    this.#most = most ?? defaultLimit();
    this.#isDefault = most === undefined;
  }

  /** Takes room for one more, if there is any. `settle` must follow. */
  reserve(): boolean {
    if (this.#isFull()) this.#closeOldest();
    if (this.#isFull()) return false;
    this.#opening++;
    return true;
  }

  /** Gives the room to the connection that was opened in it, or else back. */
  settle(connection: Connection | undefined): void {
    this.#opening--;
    if (connection) this.#open.add(connection);
    this.wakeNext();
  }

  setIdle(connection: Connection, isIdle: boolean): void {
    this.#idle.delete(connection);
    if (isIdle && this.#open.has(connection)) this.#idle.add(connection);
    if (this.#idle.size > MOST_IDLE) this.#closeOldest();
    this.wakeNext();
  }

  remove(connection: Connection): void {
    this.#open.delete(connection);
    this.setIdle(connection, false);
  }

  /** For when the process has run out of descriptors all the same. */
  closeIdle(): void {
    while (this.#idle.size > 0) this.#closeOldest();
  }

  /** Resolves when there may be room. A request that has waited before keeps its place in line. */
  wait(signal: AbortSignal | undefined, hasWaited: boolean): Promise<void> {
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const end = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', onAbort);
      };
      const wake = (): void => resolve(end());
      const giveUp = (reason: unknown): void => {
        end();
        this.#waiters.splice(this.#waiters.indexOf(wake), 1);
        reject(reason);
      };
      const onAbort = (): void => giveUp(signal?.reason);
      const timeOut = (): void => giveUp(codedError('EMFILE', 'connect EMFILE: no socket came free'));
      const timer = this.#isDefault ? setTimeout(timeOut, LONGEST_WAIT_MS) : undefined;
      signal?.addEventListener('abort', onAbort);
      this.#waiters[hasWaited ? 'unshift' : 'push'](wake);
    });
  }

  wakeNext(): void {
    if (!this.#isFull() || this.#idle.size > 0) this.#waiters.shift()?.();
  }

  wakeAll(): void {
    for (const wake of this.#waiters.splice(0)) wake();
  }

  #isFull(): boolean {
    return this.#opening + this.#open.size >= this.#most;
  }

  #closeOldest(): void {
    const [oldest] = this.#idle;
    if (!oldest) return;
    this.#idle.delete(oldest);
    this.#open.delete(oldest);
    oldest.close(this.#eviction);
  }
}

/** Node raises the limit on open files as far as it may when it starts. Only on Linux is that ever low. */
function defaultLimit(): number {
  try {
    const files = Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1] ?? Infinity);
    const left = Math.min(Math.floor(files * (1 - RESERVED_SHARE)), files - LEAST_RESERVED);
    return Math.max(LEAST_BY_DEFAULT, Math.min(left, MOST_BY_DEFAULT));
  } catch {
    return MOST_BY_DEFAULT;
  }
}
