// The list of `forbear collect`, streamed.

import { createReadStream, existsSync, statSync } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import type { Client } from 'forbear';
import { peek } from '../../node/peek.ts';
import { CommandError, EXIT, fileError, usageError } from '../failure.ts';
import { claimInput } from '../flags/data.ts';
import type { Flags } from '../flags/parse.ts';
import { headerGuard, mayHoldSecret, withQuery } from '../flags/request.ts';
import { urlFrom } from '../flags/url.ts';
import type { Log } from '../terminal.ts';
import { csvEntries } from './csv.ts';
import { type Entry, startsAsUrl } from './entries.ts';
import { arrayEntries, beginsArray } from './json.ts';
import { findColumns } from './layout.ts';
import { LineQueue } from './line-queue.ts';
import { readLines } from './lines.ts';
import { plainEntries } from './plain.ts';
import type { Sitemap } from './sitemap.ts';
import { readText } from './text.ts';

/** Small, so that the bytes read say closely how far the list has come. */
const CHUNK_BYTES = 16_384;
const MOST_BLANK_PIECES = 16;
/** Whoever names a column so may expect it to be sent. */
const REQUEST_COLUMNS = ['method', 'body', 'data', 'payload', 'header', 'headers'];
/** A scheme, a query string or a password. */
const URL_MARKS = /:\/\/|\?.*=|:[^\\/]*@/;
/** A declaration, a comment or a tag. A plain list may have its URLs in angle brackets. */
const BEGINS_XML = /^\s*<([?!]|[\w-]+(:\w+)?[\s>])/;

/** Loading the XML parser would slow the start for every other list. */
const sitemaps = () => import('./sitemap.ts');

export class List {
  /** The file or `-`; nothing for a sitemap's URL. */
  readonly path: string | undefined;
  readonly #name: string;
  #size: number | undefined;
  #bytesRead = 0;
  #entriesRead = 0;
  #length: number | undefined;
  #query: string | undefined;
  #entries: AsyncIterable<Entry> | Entry[] = [];
  #sitemap: Sitemap | undefined;

  constructor(path: string) {
    this.#name = path === '-' ? 'standard input' : path;
    if (startsAsUrl(path)) {
      this.#sitemap = { pages: [], sitemaps: [urlFrom(path).href] };
      return;
    }
    // The message for a missing file would quote the URL, secrets and all.
    if (URL_MARKS.test(path) && !existsSync(path)) {
      throw usageError("collect takes a file of URLs, or a sitemap's URL that begins with http:// or https://");
    }
    if (path === '-') claimInput();
    this.path = path;
  }

  /** How many entries there are: exact once all are read, and until then a guess from the file's size, if it has one. */
  get length(): { entries: number; isExact: boolean } | undefined {
    if (this.#length !== undefined) return { entries: this.#length, isExact: true };
    if (!this.#size || this.#entriesRead === 0) return undefined;
    return { entries: Math.round((this.#entriesRead * this.#size) / this.#bytesRead), isExact: false };
  }

  /** Refuses a file that is no list, before anything is requested or written. `query` is added to each URL. */
  async open(flags: Flags, query: string | undefined, log: Log, signal: AbortSignal): Promise<void> {
    this.#query = query;
    if (this.path === undefined) return;
    const settings = { name: this.#name, urlColumn: flags.urlColumn, log };
    const { pieces, isSuspect } = await readText(this.#chunks(this.path, signal), this.#name);
    const [first, all] = await peek(pieces, (some) => some.length > MOST_BLANK_PIECES || /\S\s*\S/.test(some.join('')));
    if (beginsArray(first.join(''))) {
      const entries = await arrayEntries({ pieces: all, isSuspect }, settings);
      this.#length = entries.length;
      this.#entries = entries;
      return;
    }
    if (BEGINS_XML.test(first.join(''))) {
      this.#sitemap = await (await sitemaps()).readSitemapFile(all, this.#name);
      // It has been read whole, so its size says nothing of how far the list has come.
      this.#size = undefined;
      if (this.#sitemap.sitemaps.length === 0) this.#length = this.#sitemap.pages.length;
      return;
    }
    const lines = new LineQueue(readLines(all));
    const columns = await findColumns(lines, settings);
    const ignored = columns?.names.filter((name) => REQUEST_COLUMNS.includes(name)) ?? [];
    if (ignored.length > 0) {
      log.error(
        `warning: these columns of ${this.#name} are ignored: ${ignored.join(', ')}; ` +
          'only NDJSON gives an item its own "method", "headers" and "body"',
      );
    }
    this.#entries = columns ? csvEntries(lines, columns) : plainEntries(lines, isSuspect, settings);
  }

  /** Begins to fetch a sitemap's files, and refuses a list of which nothing can be had. */
  async connect(client: Client, headers: Headers, flags: Flags): Promise<void> {
    if (!this.#sitemap) return;
    const { entriesWithin, sitemapEntries } = await sitemaps();
    const init = { headers, retry: headerGuard(flags) };
    // The user has seen a file, but a URL lets the server choose who is asked.
    const entries =
      this.path === undefined && mayHoldSecret(flags)
        ? entriesWithin(client, this.#sitemap.sitemaps[0] as string, init)
        : sitemapEntries(client, this.#sitemap, { init });
    const [[first], all] = await peek(entries, (some) => some.length > 0);
    if (first && 'problem' in first) {
      const isMistaken = this.path === undefined && first.outcome?.reason === 'invalid-content';
      const hint = isMistaken ? '; to fetch this URL itself, put it in a file or on standard input' : '';
      throw new CommandError(first.outcome?.nextEligibleAt == null ? EXIT.usage : EXIT.tryLater, first.problem + hint);
    }
    this.#entries = all;
  }

  async *entries(): AsyncGenerator<Entry, void> {
    const query = this.#query;
    for await (const entry of this.#entries) {
      this.#entriesRead++;
      yield query && 'url' in entry ? { ...entry, url: withQuery(entry.url, query) } : entry;
    }
    this.#length = this.#entriesRead;
  }

  async *#chunks(path: string, signal: AbortSignal): AsyncGenerator<Buffer, void> {
    try {
      if (path !== '-') this.#size = statSync(path).size;
      const stream = path === '-' ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
      for await (const chunk of addAbortSignal(signal, stream)) {
        this.#bytesRead += chunk.length;
        yield chunk;
      }
    } catch (error) {
      throw fileError('read', this.#name, error);
    }
  }
}
