// `forbear collect LIST`. Under --queue the list goes into Redis, and may be left out.

import type { Client, CollectContext } from 'forbear';
import { entryOf, type Entry as SharedEntry } from '../../bullmq/entries.ts';
import type { PlainResponse } from '../../platform/plain-fetch.ts';
import type { Flags } from '../flags/parse.ts';
import type { Entry, Item } from '../list/entries.ts';
import { List } from '../list/index.ts';
import type { Log } from '../terminal.ts';
import type { Keep } from './bodies.ts';
import type { Collection } from './collection.ts';
import type { Job } from './job.ts';
import { addNextPage, asListed } from './pagination.ts';
import { duplicateCheck, spellingOf } from './rules.ts';

const CONFLICT = 'an earlier line has the same id, or the same URL with other headers; give each its own id';
const NOT_SHARED =
  'under --queue an item cannot have its own method, headers, body or credentials, since Redis would hold them';
const IMPLIED_POST =
  'has a "body" and no "method", so it and others like it are POSTed; -X POST confirms that, and removing "body" fetches them';

export class ListJob implements Job {
  readonly form = 'collect';
  readonly hasHostFolders = true;
  readonly #list: List | undefined;
  readonly #flags: Flags;
  readonly #log: Log;
  #hasWarnedOfPost = false;

  constructor(name: string | undefined, flags: Flags, log: Log) {
    this.#list = name === undefined ? undefined : new List(name);
    this.#flags = flags;
    this.#log = log;
  }

  get length(): Job['length'] {
    return this.#flags.next || this.#flags.queue ? undefined : this.#list?.length;
  }

  get isOnlyJoining(): boolean {
    return this.#list === undefined;
  }

  get followsLinks(): boolean {
    return this.#flags.next === true;
  }

  get input(): string | undefined {
    return this.#list?.path;
  }

  async open(query: string | undefined, signal: AbortSignal): Promise<void> {
    await this.#list?.open(this.#flags, query, this.#log, signal);
  }

  async connect(client: Client, headers: Headers): Promise<void> {
    await this.#list?.connect(client, headers, this.#flags);
  }

  async run(collection: Collection): Promise<void> {
    const flags = this.#flags;
    const read = (response: PlainResponse, context: CollectContext<Item>): Promise<Keep> => {
      if (flags.next) addNextPage(response, context, flags, this.#log);
      return collection.parts.files.bodies.read(response);
    };
    const redirect = flags.location ? 'follow' : 'manual';
    const [items, { queue, interruption }] = [this.#items(this.#list?.entries() ?? [], collection), collection.parts];
    const adding = queue?.add(items, (item) => sharedEntryOf(item as Item)).catch(interruption.stop);
    for await (const result of collection.fetch(queue ?? items, { read, redirect })) {
      const item = asListed(result.item);
      if (result.ok) await collection.keep(item, result, result.value);
      else await collection.fail(item, result, `line ${item.line}`);
    }
    await adding;
  }

  /** Leaves out repeated lines: they share an id, and the output has each id once. */
  async *#items(entries: AsyncIterable<Entry> | Entry[], collection: Collection): AsyncGenerator<Item, void> {
    const { request } = collection.parts;
    const check = duplicateCheck(request.body);
    for await (const entry of entries) {
      if ('problem' in entry) {
        await collection.failEntry(entry);
        continue;
      }
      const item = { ...entry, method: this.#methodOf(entry) ?? request.method };
      // A shared list takes the spellings of one URL for the same item, so here they count as repeats too.
      const seen = check(
        this.#flags.queue === undefined ? item : { ...item, url: spellingOf(item.url.replace(/#.*/s, '')) },
      );
      if (this.#flags.queue !== undefined && !canBeShared(item, request.method))
        await collection.failEntry({ line: entry.line, problem: NOT_SHARED });
      else if (seen === 'new') yield item;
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

function canBeShared({ url, method, headers, body }: Item, sharedMethod: string): boolean {
  const { username, password } = new URL(url);
  return method === sharedMethod && headers === undefined && body === undefined && !username && !password;
}

function sharedEntryOf({ url, id, line }: Item): SharedEntry {
  return entryOf({ url, id, data: { line } });
}
