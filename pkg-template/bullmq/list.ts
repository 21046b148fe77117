// A shared list. It also has a few methods that only the command uses.

import { randomUUID } from 'node:crypto';
import { isWorthRetrying } from '#bindings';
import type { Feed, Intake } from '../collect/shared-list.ts';
import { SHARED_LIST } from '../collect/shared-list.ts';
import { isObject } from '../platform/values.ts';
import type { SharedListOptions, SharedListStatus } from '../types/bullmq.d.ts';
import type { AddedItem, Outcome } from '../types/index.d.ts';
import { load } from '../wasm/load.ts';
import { type Entry, entryOf, listedEntryOf } from './entries.ts';
import type { Held } from './lease.ts';
import { BATCH_ITEMS, closedList, Ledger } from './ledger.ts';
import { Member, RENEWALS_PER_LOCK, type Settings } from './member.ts';
import { MOST_STRIKES } from './script.ts';

/** A dead worker's items come back within `lockDuration` and twice `stalledInterval`. */
const DEFAULTS = { lockDuration: 10_000, stalledInterval: 2000 };
/** Items that come slowly, as from a pipe, are stored this often. */
const FLUSH_MS = 50;

export interface ListReport extends SharedListStatus {
  /** When the first deferred item is due, in epoch milliseconds. */
  nextEligibleAt: number;
}

export class List {
  readonly settings: Settings;
  readonly #options: SharedListOptions;
  readonly #members = new Map<Member, Intake<Held>>();
  #opening: Promise<Ledger> | undefined;
  #isClosed = false;

  constructor(name: string, options: SharedListOptions) {
    if (typeof name !== 'string' || !/^[^:]+$/.test(name))
      throw new TypeError("a shared list's name must be a string with no colon");
    if (!isObject(options?.connection))
      throw new TypeError("a shared list needs BullMQ's connection option, such as { connection: { url } }");
    const { url, options: ofClient } = options.connection as { url?: unknown; options?: Record<string, unknown> };
    // BullMQ refuses such a client too, but only after it has opened a connection that nothing can close.
    if (ofClient?.maxRetriesPerRequest) {
      throw new TypeError('an ioredis client for a shared list needs the option maxRetriesPerRequest: null');
    }
    if (url !== undefined && !(typeof url === 'string' && /^rediss?:\/\//.test(url) && URL.canParse(url))) {
      throw new TypeError(
        'connection.url must be such as redis://:password@host:6379/0, with special characters percent-encoded',
      );
    }
    const { lockDuration = DEFAULTS.lockDuration, stalledInterval = DEFAULTS.stalledInterval } = options;
    if (![lockDuration, stalledInterval].every((ms) => Number.isInteger(ms) && ms > 0)) {
      throw new TypeError('lockDuration and stalledInterval must be whole milliseconds above 0');
    }
    load();
    this.#options = options;
    this.settings = { name, lockDuration, stalledInterval, amendments: new WeakMap() };
  }

  /** Connects at the first use, and again after a failure to. */
  open(): Promise<Ledger> {
    if (this.#isClosed) return Promise.reject(closedList());
    this.#opening ??= Ledger.open(this.settings.name, this.#options).catch((error: unknown) => {
      this.#opening = undefined;
      throw error;
    });
    return this.#opening;
  }

  readonly [SHARED_LIST] = (intake: Intake<Held>): Feed<Held> => {
    const member = new Member(this.open(), intake, this.settings);
    this.#members.set(member, intake);
    return {
      noteStart: (held) => member.noteStart(held),
      keepsBack: (held, finished) => member.keepsBack(held, finished),
      settle: (held, finished) => member.settle(held, finished),
      leave: (interrupted) => member.leave(interrupted).finally(() => this.#members.delete(member)),
    };
  };

  /** Gives the number of items that were new. Those before a bad one are added. */
  async add(items: Iterable<unknown> | AsyncIterable<unknown>, toEntry = listedEntryOf): Promise<number> {
    if (!isObject(items) || !(Symbol.iterator in items || Symbol.asyncIterator in items)) {
      throw new TypeError('add takes an array, an iterable or an async iterable');
    }
    const [ledger, token, { lockDuration }] = [await this.open(), randomUUID(), this.settings];
    // While this holds, no worker takes an empty list for a finished one.
    const announce = (forMs: number): Promise<unknown> => ledger.call('adding', { token, forMs });
    let [batch, place, added, storing] = [[] as Entry[], 0, 0, Promise.resolve()];
    const flush = (): Promise<void> => {
      const entries = batch;
      batch = [];
      const store = async (): Promise<void> => {
        const reply = await ledger.call('add', {
          items: entries,
          listed: [...new Set(entries.map(([, origin]) => origin))],
        });
        added += reply.added;
      };
      if (entries.length > 0) storing = storing.then(store);
      return storing;
    };
    await announce(lockDuration);
    // A failure shows at the next flush that is awaited.
    const timers = [
      setInterval(() => flush().catch(() => {}), FLUSH_MS),
      setInterval(() => announce(lockDuration).catch(() => {}), lockDuration / RENEWALS_PER_LOCK),
    ];
    try {
      for await (const item of items) if (batch.push(toEntry(item, ++place)) >= BATCH_ITEMS) await flush();
    } finally {
      await flush().finally(() => timers.forEach(clearInterval));
      await announce(0);
    }
    return added;
  }

  async status(): Promise<SharedListStatus> {
    const { waiting, active, deferred, done, failed } = await this.report();
    return { waiting, active, deferred, done, failed };
  }

  async report(): Promise<ListReport> {
    const { status, deferredMs = 0 } = await (await this.open()).call('status');
    return { ...status, nextEligibleAt: Date.now() + deferredMs };
  }

  async *failures(): AsyncGenerator<Outcome, void> {
    for await (const page of this.#failurePages()) for (const { outcome } of page) yield outcome;
  }

  async retryFailed(isWanted: (outcome: Outcome) => boolean = isWorthRetrying): Promise<number> {
    let count = 0;
    for await (const page of this.#failurePages()) {
      // The program that died of an item may have been mended since.
      const wanted = page.filter(({ outcome, strikes }) => strikes >= MOST_STRIKES || isWanted(outcome));
      const items = wanted.map(({ item }) => entryOf(item));
      const reply = await (await this.open()).call('revive', { items });
      count += reply.added;
    }
    return count;
  }

  /** The value that any process first gave for a key, which is a digest in hex. */
  async claim(key: string, value: string): Promise<string> {
    return (await (await this.open()).call('claim', { key, value })).value;
  }

  /** Adds a note for all processes, if one is given. Gives every note, oldest first. */
  async notes(note?: string): Promise<string[]> {
    return (await (await this.open()).call('notes', { note })).notes;
  }

  async clear(): Promise<void> {
    await (await this.open()).clear();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const intake of this.#members.values()) intake.abort(closedList());
    await Promise.all([...this.#members.keys()].map((member) => member.leave()));
    await (await this.#opening?.catch(() => undefined))?.close();
  }

  async *#failurePages(): AsyncGenerator<{ item: AddedItem; outcome: Outcome; strikes: number }[], void> {
    const ledger = await this.open();
    let cursor = '0';
    do {
      const { failures, cursor: next } = await ledger.call('failures', { cursor });
      cursor = next;
      yield failures.map(([json, outcome, strikes]) => ({
        item: JSON.parse(json),
        outcome: JSON.parse(outcome),
        strikes,
      }));
    } while (cursor !== '0');
  }
}
