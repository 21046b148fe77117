// The operations of a shared list's script, and the BullMQ jobs that they call for.

import { setMaxListeners } from 'node:events';
import { codedError } from '../node/errors.ts';
import { redisStore } from '../redis.ts';
import type { SharedListStatus } from '../types/bullmq.d.ts';
import type { Store } from '../types/index.d.ts';
import { connect, PARTING_MS, patiently, within } from './connection.ts';
import type { Entry } from './entries.ts';
import { BAD_SETUP, type Library, loadLibrary, type Queue, type RedisClient, type Worker } from './library.ts';
import { SCRIPT, VERSION } from './script.ts';

/** The last member is a failure's outcome as JSON, or the milliseconds for which an item is deferred. */
export type Settlement = [json: string, fate: 'done' | 'uncounted' | 'failed' | 'deferred', detail?: string | number];

export interface LeaseReport {
  job: string;
  lane: string;
  isNew: boolean;
  isLeaving: boolean;
  closesLane: boolean;
  results: Settlement[];
  /** How many items the worker holds besides those, and how many more it wants. */
  holding: number;
  wanted: number;
}

export type LeaseAnswer =
  | { state: 'held'; entries: string[]; isLaneEmpty: boolean; isListed: boolean; strikes: number }
  | { state: 'put-back'; closedMs: number }
  | { state: 'ended' | 'lost' };

export interface CrawlLimits {
  depth: number;
  pages: number;
}

export interface SyncRequest {
  token: string;
  leases: LeaseReport[];
  items: Entry[];
  isPatient: boolean;
  limits: CrawlLimits | undefined;
  /** The item that the consumer had when it left the loop. */
  interrupted: string | undefined;
}

export interface SyncReply {
  leases: LeaseAnswer[];
  isOver: boolean;
  limitMet?: keyof CrawlLimits;
}

interface Reply extends SyncReply {
  /** The jobs to add, each as its id, a space and its lane. */
  jobs?: string[];
  exists: boolean;
  status: SharedListStatus;
  deferredMs?: number;
  added: number;
  cursor: string;
  failures: [json: string, outcome: string, strikes: number][];
  value: string;
  notes: string[];
}

export const BATCH_ITEMS = 1000;
const LIST_COMMAND = `forbearList${VERSION}`;
const STORE_COMMAND = 'forbearStore';
/** forbear checks the server itself, and nothing reads the queue's events. */
const QUEUE_OPTIONS = { skipVersionCheck: true, streams: { events: { maxLen: 100 } } };

export class Ledger {
  readonly #library: Library;
  readonly #name: string;
  readonly #options: object;
  readonly #queue: Queue;
  readonly #closing = new AbortController();
  #client!: RedisClient;

  static async open(name: string, options: object): Promise<Ledger> {
    const ledger = new Ledger(await loadLibrary(), name, options);
    try {
      await ledger.#check();
      return ledger;
    } catch (error) {
      await ledger.#disconnect();
      throw error;
    }
  }

  private constructor(library: Library, name: string, options: object) {
    this.#library = library;
    this.#name = name;
    this.#options = { ...options, ...QUEUE_OPTIONS };
    // Each command in flight listens for the close.
    setMaxListeners(0, this.#closing.signal);
    this.#queue = new library.Queue(name, this.#options);
  }

  async #check(): Promise<void> {
    this.#client = await connect(this.#queue);
    this.#client.defineCommand(LIST_COMMAND, { numberOfKeys: 1, lua: SCRIPT });
    // A list exists before its jobs do. So jobs that were there before it must belong to another program.
    const hasJobs = (await this.patiently(() => this.#queue.getJobCountByTypes())) > 0;
    if (!(await this.call('open')).exists && hasJobs) throw foreignQueue(this.#name);
  }

  patiently<T>(command: () => Promise<T>): Promise<T> {
    return patiently(command, this.#closing.signal);
  }

  /** Runs one of the script's operations, and adds the jobs that it calls for. */
  async call(operation: string, request: object = {}): Promise<Reply> {
    const keysAndArguments = [this.#queue.toKey('forbear:'), JSON.stringify({ operation, ...request })];
    const text = await this.patiently(() => this.#client.runCommand(LIST_COMMAND, keysAndArguments));
    const reply: Reply = JSON.parse(String(text), withLists);
    if (reply.jobs?.length) await this.#publish(reply.jobs);
    return reply;
  }

  /** The items are stored no later than the results that added them. */
  async sync(request: SyncRequest): Promise<SyncReply> {
    let from = 0;
    for (; request.items.length - from > BATCH_ITEMS; from += BATCH_ITEMS) {
      await this.call('add', { items: request.items.slice(from, from + BATCH_ITEMS) });
    }
    return this.call('sync', { ...request, items: request.items.slice(from) });
  }

  newWorker(options: object): Worker {
    const worker = new this.#library.Worker(this.#name, null, { ...this.#options, ...options });
    // Each command that matters reports its own failure.
    worker.on('error', () => {});
    return worker;
  }

  /** A store for hosts' limits on the same connection. It has only one script. */
  newStore(): Store {
    const client = this.#client;
    let isDefined = false;
    const adapter = {
      get status() {
        return client.status;
      },
      eval(lua: string, numberOfKeys: number, ...keysAndArguments: string[]) {
        if (!isDefined) client.defineCommand(STORE_COMMAND, { numberOfKeys, lua });
        isDefined = true;
        return client.runCommand(STORE_COMMAND, keysAndArguments);
      },
    };
    return redisStore(adapter);
  }

  /** The jobs go first, since a queue that has jobs and no list is taken for a stranger's. */
  async clear(): Promise<void> {
    await this.patiently(() => this.#queue.obliterate({ force: true }));
    await this.call('clear');
  }

  async close(): Promise<void> {
    this.#closing.abort(closedList());
    if (this.#client.status === 'ready') await within(PARTING_MS, this.#queue.close()).catch(() => this.#disconnect());
    else await this.#disconnect();
  }

  #disconnect(): Promise<void> {
    return within(PARTING_MS, this.#queue.getBackend().close(true)).catch(() => {});
  }

  async #publish(jobs: string[]): Promise<void> {
    const bulk = jobs.map((job) => {
      const [jobId, lane] = [job.slice(0, job.indexOf(' ')), job.slice(job.indexOf(' ') + 1)];
      return { name: 'lane', data: { version: VERSION, lane }, opts: { jobId, removeOnComplete: true } };
    });
    await this.patiently(() => this.#queue.addBulk(bulk));
    await this.call('published', { jobs });
  }
}

export function closedList(): Error {
  return new TypeError('the shared list has been closed');
}

export function foreignQueue(name: string): Error {
  return codedError(
    BAD_SETUP,
    `the queue ${name} has jobs that are not a shared list's; give the list a name of its own`,
  );
}

/** Lua writes an empty list as an empty object. */
function withLists(_key: string, value: unknown): unknown {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && Object.keys(value).length === 0
    ? []
    : value;
}
