// `forbear collect LIST`.

import type { Client, CollectContext } from 'forbear';
import type { PlainResponse } from '../../platform/plain-fetch.ts';
import type { Flags } from '../flags/parse.ts';
import type { Entry, Item } from '../list/entries.ts';
import { List } from '../list/index.ts';
import type { Log } from '../terminal.ts';
import type { Keep } from './bodies.ts';
import type { Collection } from './collection.ts';
import type { Job } from './job.ts';
import { addNextPage, asListed } from './pagination.ts';
import { duplicateCheck } from './rules.ts';

const CONFLICT = 'an earlier line has the same id, or the same URL with other headers; give each its own id';
const IMPLIED_POST =
  'has a "body" and no "method", so it and others like it are POSTed; -X POST confirms that, and removing "body" fetches them';

export class ListJob implements Job {
  readonly hasHostFolders = true;
  readonly #list: List;
  readonly #flags: Flags;
  readonly #log: Log;
  #hasWarnedOfPost = false;

  constructor(name: string, flags: Flags, log: Log) {
    this.#list = new List(name);
    this.#flags = flags;
    this.#log = log;
  }

  get length(): Job['length'] {
    return this.#flags.next ? undefined : this.#list.length;
  }

  get followsLinks(): boolean {
    return this.#flags.next === true;
  }

  get input(): string | undefined {
    return this.#list.path;
  }

  open(query: string | undefined, signal: AbortSignal): Promise<void> {
    return this.#list.open(this.#flags, query, this.#log, signal);
  }

  connect(client: Client, headers: Headers): Promise<void> {
    return this.#list.connect(client, headers, this.#flags);
  }

  async run(collection: Collection): Promise<void> {
    const flags = this.#flags;
    const read = (response: PlainResponse, context: CollectContext<Item>): Promise<Keep> => {
      if (flags.next) addNextPage(response, context, flags);
      return collection.parts.files.bodies.read(response);
    };
    const redirect = flags.location ? 'follow' : 'manual';
    for await (const result of collection.fetch(this.#items(this.#list.entries(), collection), { read, redirect })) {
      const item = asListed(result.item);
      if (result.ok) await collection.keep(item, result.outcome, result.value);
      else await collection.fail(item, result, `line ${item.line}`);
    }
  }

  /** Leaves out repeated lines: they share an id, and the output has each id once. */
  async *#items(entries: AsyncIterable<Entry>, collection: Collection): AsyncGenerator<Item, void> {
    const { request } = collection.parts;
    const check = duplicateCheck(request.body);
    for await (const entry of entries) {
      if ('problem' in entry) {
        await collection.failEntry(entry);
        continue;
      }
      const item = { ...entry, method: this.#methodOf(entry) ?? request.method };
      const seen = check(item);
      if (seen === 'new') yield item;
      else if (seen === 'repeat') collection.tally.repeats++;
      else await collection.failEntry({ line: entry.line, problem: CONFLICT });
    }
  }

  #methodOf({ line, method, body }: Item): string | undefined {
    const named = method ?? this.#flags.request;
    if (named !== undefined || body === undefined) return named;
    // In another scraper's export, "body" is the page that it fetched.
    if (!this.#hasWarnedOfPost) this.#log.error(`warning: line ${line} ${IMPLIED_POST}`);
    this.#hasWarnedOfPost = true;
    return 'POST';
  }
}
