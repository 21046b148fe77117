// One URL through `client.request` and into its destination.

import { setFlagsFromString } from 'node:v8';
import type { Client, Outcome, RequestOptions } from 'forbear';
import type { Message, Reply, Send } from '../../node/message.ts';
import { type BodyStart, COMMAND, type CommandCallOptions } from '../../platform/command-options.ts';
import type { PlainResponse } from '../../platform/plain-fetch.ts';
import { codeOf, EXIT } from '../failure.ts';
import type { Flags } from '../flags/parse.ts';
import type { Interruption } from '../interruption.ts';
import type { Log } from '../terminal.ts';
import type { Transport } from '../transport/index.ts';
import { size } from '../wording.ts';
import type { Destination } from './destination.ts';
import { exitCodeOfError, exitCodeOfStatus } from './exit-code.ts';
import { Transfer } from './transfer.ts';

/** To curl, a redirect that it does not follow is a success. */
const REDIRECT_STATUSES = Array.from({ length: 100 }, (_, n) => 300 + n);

/** What all the URLs of one command share. */
export interface Session {
  flags: Flags;
  client: Client;
  transport: Transport;
  interruption: Interruption;
  log: Log;
}

export interface Ending {
  outcome: Outcome;
  exitCode: number;
  errorCode?: string | undefined;
}

export class Download {
  /** The last attempt's. */
  transfer = new Transfer();
  readonly #session: Session;
  readonly #destination: Destination;
  readonly #showsHeaders: boolean;
  /** The URL, if the file is to hold its bytes and nothing else, so that a later run could go on. */
  #fileOf: URL | undefined;
  /** Whether part of the body has come, in this run or in one that -C continues. */
  #hasBegun = false;
  #isReading = false;
  /** The saving of the error response that ends the call. It gives the code of its own failure. */
  #errorBody: Promise<{ errorCode?: string | undefined } | undefined> | undefined;

  constructor(session: Session, destination: Destination) {
    this.#session = session;
    this.#destination = destination;
    this.#showsHeaders = Boolean(session.flags.include || session.flags.head);
  }

  async run(url: URL, request: RequestOptions): Promise<Ending> {
    const [{ client, flags, transport }, { continued, isFile }] = [this.#session, this.#destination];
    client.configure({ fetch: transport.fetch((send) => (message) => this.#observe(message, send)) });
    if (isFile && !this.#showsHeaders && request.method === 'GET' && !request.body) this.#fileOf = url;
    this.#hasBegun = continued?.find() !== undefined;
    const stored = this.#fileOf && !new Headers(request.headers).has('range') ? continued?.find(url) : undefined;
    const beforeAttempt = (): void => {
      this.transfer = new Transfer();
    };
    const options = {
      ...request,
      read: transport.reader((response, start: object) => this.#read(response, start as BodyStart)),
      redirect: flags.location ? ('follow' as const) : ('manual' as const),
      acceptStatuses: REDIRECT_STATUSES,
      maxBodyBytes: flags.maxFilesize ?? Infinity,
      // The default id is a hash of the body, for which an upload would be read twice.
      retry: { id: 'download', beforeAttempt },
      [COMMAND]: { readsFailure: true, stored } satisfies CommandCallOptions,
    };
    const { ok, error, outcome } = await client.request(url, options);
    const hasErrorStatus = !ok && (this.transfer.reply?.status ?? 0) >= 400;
    if (this.#hasBegun && (ok || hasErrorStatus) && outcome.status !== 200 && outcome.status !== 304) {
      // That answer is no part of the file, and must not pass for it.
      return { outcome, exitCode: ok ? EXIT.partialBody : exitCodeOfStatus(outcome, true) };
    }
    if (ok) {
      // "Not modified" says that the file is right as it is.
      if (outcome.status !== 304 || !isFile) await this.#destination.deliver();
      return { outcome, exitCode: EXIT.ok };
    }
    if (hasErrorStatus) return this.#endWithErrorStatus(outcome);
    // A call that stops while it waits for the host no longer has its last attempt's error.
    const errorCode = codeOf(error) ?? this.transfer.errorCode;
    const exitCode = outcome.category === 'challenge' ? EXIT.http : exitCodeOfError(outcome, errorCode);
    return { outcome, errorCode, exitCode };
  }

  async #endWithErrorStatus(outcome: Outcome): Promise<Ending> {
    const { flags, interruption } = this.#session;
    const exitCode = exitCodeOfStatus(outcome, flags.fail === true);
    const failure = await this.#errorBody;
    interruption.signal.throwIfAborted();
    if (failure && exitCode === EXIT.ok)
      return { outcome, ...failure, exitCode: exitCodeOfError(outcome, failure.errorCode) };
    // A failure replaces a file only when that is asked for.
    const isShown = flags.failWithBody || exitCode === EXIT.ok || !this.#destination.isFile;
    if (isShown && this.#errorBody && !failure) await this.#destination.deliver();
    return { outcome, exitCode };
  }

  async #observe(message: Message, send: Send): Promise<Reply> {
    const { transfer } = this;
    const reply = await transfer.observe(message, send);
    if (this.#isReading && (reply.status === 206 || reply.status === 416)) {
      transfer.earlierBytes = Number(message.headers.get('range')?.match(/\d+/) ?? 0);
      // The client may yet refuse the part that it is given.
      if (reply.status === 206) this.#session.log.note(`trying to continue after ${size(transfer.earlierBytes)}`);
    }
    return reply;
  }

  async #read(response: PlainResponse, start: BodyStart): Promise<void> {
    const { flags } = this.#session;
    if (response.status < 400) {
      if (response.status === 200 || start.keptBytes > 0) this.#beginFile(start.keptBytes);
      return this.#save(response, start);
    }
    if (this.#hasBegun) return;
    const shown = flags.failWithBody || !flags.fail ? response : { ...response, body: null };
    this.#errorBody = this.#save(shown, start).then(
      () => undefined,
      (error: Error) => ({ errorCode: error.name === 'TimeoutError' ? 'ETIMEDOUT' : codeOf(error) }),
    );
    await this.#errorBody;
  }

  /** Says what becomes of the bytes that were there before this answer. */
  #beginFile(keptBytes: number): void {
    const [{ log }, { continued, exists }] = [this.#session, this.#destination];
    if (keptBytes > 0) log.note(`trying to continue after ${size(keptBytes)}`);
    else if (this.#hasBegun) log.note('starting afresh, because the earlier transfer cannot be continued');
    else if (continued && exists)
      log.note('downloading the file again, because -C - continues only a partial file that forbear has kept');
    this.#hasBegun = this.#isReading = true;
  }

  async #save({ status, body }: PlainResponse, { keptBytes, version }: BodyStart): Promise<void> {
    // Only a garbage collection frees a chunk, and by default a thousand pile up between two. Set before Node's own modules
    // are loaded, a flag would cost them their compiled code.
    setFlagsFromString('--minor-gc-task-trigger=5');
    const [destination, url] = [this.#destination, this.#fileOf];
    await this.#orStop(() => {
      if (url && status === 200 && keptBytes === 0) destination.continued?.remove();
      return destination.begin(url && version ? { url, version } : undefined, keptBytes);
    });
    if (this.#showsHeaders) await this.#orStop(() => destination.write(Buffer.concat(this.transfer.heads)));
    for await (const chunk of body ?? []) await this.#orStop(() => destination.write(chunk));
  }

  async #orStop(work: () => void | Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.#session.interruption.fail(error);
    }
  }
}
