// As much of BullMQ as a shared list uses. It is an optional peer, so its own types may not be there.

import { codedError, codeOf } from '../node/errors.ts';
import { lazyImport } from '../node/lazy-import.ts';

export interface RedisClient {
  readonly status: string;
  info(): Promise<string>;
  defineCommand(name: string, definition: { numberOfKeys: number; lua: string }): void;
  runCommand(name: string, keysAndArguments: string[]): Promise<unknown>;
}

export interface JobData {
  version: number;
  lane: string;
}

export interface Job {
  id: string;
  data: JobData;
  attemptsStarted: number;
  moveToCompleted(value: null, token: string, fetchNext: false): Promise<unknown>;
  moveToDelayed(time: number, token: string): Promise<unknown>;
  moveToWait(token: string): Promise<unknown>;
}

export interface Queue {
  on(event: 'error', listener: (error: unknown) => void): unknown;
  toKey(name: string): string;
  getBackend(): { client: Promise<RedisClient>; close(force: boolean): Promise<void> };
  getJobCountByTypes(): Promise<number>;
  addBulk(jobs: { name: string; data: JobData; opts: object }[]): Promise<unknown>;
  obliterate(options: { force: boolean }): Promise<void>;
  close(): Promise<void>;
}

export interface Worker {
  on(event: 'error', listener: (error: unknown) => void): unknown;
  getNextJob(token: string, options: { block: false }): Promise<Job | undefined>;
  extendJobLocks(ids: string[], tokens: string[], ms: number): Promise<unknown>;
  startStalledCheckTimer(): Promise<void>;
  close(force: boolean): Promise<void>;
}

export interface Library {
  Queue: new (name: string, options: object) => Queue;
  Worker: new (name: string, processor: null, options: object) => Worker;
}

/** The code of an error that only a change of the program or of the server's settings can mend. */
export const BAD_SETUP = 'ERR_LIST_SETUP';

export async function loadLibrary(): Promise<Library> {
  const missing = (): Error =>
    codedError(BAD_SETUP, 'a shared list needs BullMQ 6 beside forbear: npm install bullmq ioredis');
  const library: Library = await lazyImport(() => import('bullmq')).catch((error: unknown) => {
    throw codeOf(error) === 'ERR_MODULE_NOT_FOUND' ? missing() : error;
  });
  if (!('getBackend' in library.Queue.prototype)) throw missing();
  return library;
}
