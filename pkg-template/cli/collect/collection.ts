// Moves items through `client.collect`, and their results into the run's files.

import type { Client, CollectContext, CollectResult, Outcome, Result } from 'forbear';
import type { List } from '../../bullmq/list.ts';
import type { SitemapsOf } from '../../client.ts';
import { COMMAND, type CommandCallOptions } from '../../platform/command-options.ts';
import type { PlainResponse } from '../../platform/plain-fetch.ts';
import { TOO_LARGE } from '../../platform/reading.ts';
import { codeOf } from '../failure.ts';
import type { Flags } from '../flags/parse.ts';
import type { RequestTemplate } from '../flags/request.ts';
import type { Interruption } from '../interruption.ts';
import type { BadLine, Item } from '../list/entries.ts';
import type { Log } from '../terminal.ts';
import type { Transport } from '../transport/index.ts';
import { grouped, outcomeLine, shownUrl } from '../wording.ts';
import type { Keep } from './bodies.ts';
import { type Failure, failureOfLine } from './failures.ts';
import type { RunFiles } from './files.ts';
import { BAD_NEXT_PAGE } from './pagination.ts';
import { type Content, resultLine } from './result-lines.ts';
import { type ResumeAction, resumeActionOf } from './rules.ts';
import type { Tally } from './tally.ts';
import type { ItemReport } from './variables.ts';

interface Parts {
  client: Client;
  sitemapsOf: SitemapsOf;
  transport: Transport;
  request: RequestTemplate;
  flags: Flags;
  files: RunFiles;
  queue: List | undefined;
  interruption: Interruption;
  log: Log;
  writeOut(report: ItemReport): void | Promise<void>;
}

interface ReadOptions<Value> {
  read(response: PlainResponse, context: CollectContext<Item>): Promise<Value>;
  redirect: RequestRedirect;
  acceptStatuses?: number[];
}

/** Items are small, and the more are held, the further other hosts can get past a slow one in a sorted list. */
const MAX_PENDING = 50_000;
const ERROR_BODY_BYTES = 64 << 10;
/** More would push this run's own failures off the screen. */
const MOST_EARLIER_FAILURES_SHOWN = 10;
const WITHHELD = "not sent, because the server may have acted on an earlier run's request";
export const REDIRECTS = [301, 302, 303, 307, 308];

export class Collection {
  readonly tally: Tally;
  readonly parts: Parts;

  constructor(parts: Parts, tally: Tally) {
    this.tally = tally;
    this.parts = parts;
  }

  /** The journal records each result when the next is asked for, so the caller must have kept it by then. */
  fetch<Value>(items: AsyncIterable<Item> | Iterable<Item> | List, reading: ReadOptions<Value>) {
    const { client, transport, request, flags, files } = this.parts;
    const options = {
      ...request,
      ...reading,
      read: transport.reader(reading.read),
      maxBodyBytes: files.bodies.maxBodyBytes,
      errorBodyBytes: flags.failWithBody ? ERROR_BODY_BYTES : 0,
      journal: files.journal,
      refresh: flags.refresh,
      concurrency: flags.concurrency,
      maxPending: MAX_PENDING,
      [COMMAND]: { mostUnstatedBytes: files.bodies.mostUnstatedBytes } satisfies CommandCallOptions,
    };
    return client.collect(items as Iterable<Item>, options) as AsyncIterable<CollectResult<Item, Value>>;
  }

  async keep(item: Item, result: Result<unknown>, keep: Keep): Promise<Content> {
    const { outcome } = result;
    const [{ flags, files, writeOut }, { url }] = [this.parts, item];
    const id = outcome.id as string;
    const content = await keep(id, url);
    if (flags.names === 'path' && 'file' in content) files.journal?.note(id, content);
    await files.results.add(id, resultLine(outcome, item, this.#noteRedirect(result), content));
    this.tally.addResult(outcome);
    await writeOut({ url, finalUrl: result.url, outcome });
    return content;
  }

  /** `place` tells the user where the item came from. */
  async fail(item: Item, result: Result<unknown>, place: string): Promise<void> {
    const [{ files, flags, log, writeOut }, { outcome, error, errorBody }] = [this.parts, result];
    const finalUrl = this.#noteRedirect(result);
    const [id, code] = [outcome.id as string, codeOf(error)];
    const earlier = files.journal?.peek(id);
    const wasWithheld = earlier !== undefined && this.#resumeAction(item, earlier) === 'withhold';
    const hint = this.#hint(outcome, error);
    // A paused host may have thousands of items that were never sent. The summary counts them.
    if (outcome.attempts > 0 || code === 'ERR_NOT_PUBLIC' || code === 'ERR_ENDS_WORKERS') {
      const story = wasWithheld ? [`${outcome.url}: ${WITHHELD}`] : [outcomeLine(outcome, code), hint];
      if (finalUrl) story.push(`it was redirected to ${finalUrl}`);
      if (item.page) story.push(`that was page ${item.page}`);
      log.error(`${place}: ${story.filter(Boolean).join('; ')}`);
    }
    const notes = {
      line: item.line,
      page: item.page,
      error: wasWithheld ? earlier.error : (hint ?? code),
      finalUrl,
      ...(flags.fullUrls && {
        fullUrl: true as const,
        hadOwnRequest: (item.headers ?? item.body) === undefined ? undefined : (true as const),
      }),
    };
    files.journal?.note(id, { ...notes, place });
    const later = outcome.nextEligibleAt === null ? this.#resumeAction(item, outcome) : undefined;
    this.tally.addFailure(wasWithheld ? { ...outcome, attempts: 0 } : outcome, later);
    await files.failures.add({ ...outcome, ...notes, body: errorBody });
    await writeOut({ url: item.url, finalUrl: result.url, outcome });
  }

  /** For what never became an item: a bad line, or a sitemap that could not be had. */
  failEntry({ line, problem, outcome }: BadLine): void | Promise<void> {
    const failure = { ...failureOfLine(line, problem), ...outcome, fullUrl: this.parts.flags.fullUrls || undefined };
    this.parts.log.error(line > 0 ? `line ${line}: ${problem}` : problem);
    this.tally.addFailure(failure);
    return this.parts.files.failures.add(failure);
  }

  /** Call it only once every item has had its turn. */
  async listSkippedFailures(): Promise<void> {
    const { files, flags, log } = this.parts;
    for (const skipped of files.journal?.skippedFailures() ?? []) {
      const { place, ...failure } = skipped.fullUrl && !flags.fullUrls ? withoutQueries(skipped) : skipped;
      this.tally.addSkippedFailure(failure);
      if (this.tally.goneEarlier <= MOST_EARLIER_FAILURES_SHOWN)
        log.note(`in an earlier run, ${place ? `${place}: ` : ''}${outcomeLine(failure, undefined)}; not asked again`);
      await files.failures.add(failure);
    }
    const more = this.tally.goneEarlier - MOST_EARLIER_FAILURES_SHOWN;
    if (more > 0) log.note(`and ${grouped(more)} more from earlier runs; --failed FILE lists them all`);
  }

  /** Gives the URL to show for a result that was redirected. */
  #noteRedirect({ redirected, url }: Result<unknown>): string | undefined {
    if (!redirected) return undefined;
    this.tally.addRedirect(shownUrl(url, {}));
    return shownUrl(url, this.parts.flags);
  }

  #hint({ status }: Outcome, error: unknown): string | undefined {
    const { flags, files } = this.parts;
    if (codeOf(error) === TOO_LARGE) return files.bodies.sizeAdvice;
    if (codeOf(error) === BAD_NEXT_PAGE) return (error as Error).message;
    return !flags.location && REDIRECTS.includes(status ?? 0) ? '-L follows redirects' : undefined;
  }

  #resumeAction(item: Item, outcome: Outcome): ResumeAction {
    const { flags, request, files } = this.parts;
    // Without a journal, the next run would draw other keys.
    const addsKey = files.journal !== undefined && flags.idempotencyKey === true;
    return resumeActionOf({ method: request.method, ...item }, outcome, request.headers, addsKey);
  }
}

/** For a failure that a run under --full-urls has recorded. */
function withoutQueries<Noted extends Failure & { place?: string | undefined }>(failure: Noted): Noted {
  const [url, finalUrl, place] = [failure.url, failure.finalUrl, failure.place].map((text) => text?.split('?', 1)[0]);
  return { ...failure, url: url ?? null, finalUrl, place, fullUrl: undefined };
}
