// One URL through `client.request` and into its destination.

import { setFlagsFromString } from 'node:v8';
import type { Client, Outcome, RequestOptions } from 'forbear';
import { responseOf } from '../../node/fetch.ts';
import type { Reply, Send } from '../../node/message.ts';
import { plainResponseOf } from '../../node/plain-response.ts';
import { type PlainResponse, plainRead } from '../../platform/plain-fetch.ts';
import { codeOf, EXIT } from '../failure.ts';
import type { Flags } from '../flags/parse.ts';
import type { Interruption } from '../interruption.ts';
import { chunksWithin } from '../size-limit.ts';
import type { Log } from '../terminal.ts';
import { fetchThrough, type Transport } from '../transport/index.ts';
import { size } from '../wording.ts';
import { type Origin, sendContinuing } from './continuation.ts';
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
  readonly #sendObserved: Send;
  readonly #showsHeaders: boolean;
  #origin: Origin = {};
  /** The library drops the body of an error, which curl prints. So that body stays here, unread. */
  #errorResponse: Response | undefined;
  /** A call that stops while it waits for the host no longer has its last attempt's error. */
  #errorCode: string | undefined;
  /** Whether part of the body has come, in this run or in one that -C continues. */
  #hasBegun = false;

  constructor(session: Session, destination: Destination) {
    this.#session = session;
    this.#destination = destination;
    this.#sendObserved = session.transport.sender((send) => (message) => this.transfer.observe(message, send));
    this.#showsHeaders = Boolean(session.flags.include || session.flags.head);
  }

  async run(url: URL, request: RequestOptions): Promise<Ending> {
    const { client } = this.#session;
    client.configure({ fetch: this.#fetch });
    this.#hasBegun = this.#destination.continued?.find() !== undefined;
    const { ok, error, outcome } = await client.request(url, {
      ...request,
      read: plainRead(this.#save),
      redirect: 'manual',
      acceptStatuses: REDIRECT_STATUSES,
      maxBodyBytes: Infinity,
      // The default id is a hash of the body, for which an upload would be read twice.
      retry: { id: 'download' },
    });
    const lastStatus = ok || this.#errorResponse ? outcome.status : null;
    if (this.#hasBegun && lastStatus !== null && lastStatus !== 200 && lastStatus !== 304) {
      // That answer is no part of the file, and must not pass for it.
      this.#errorResponse?.body?.cancel().catch(() => {});
      return { outcome, exitCode: ok ? EXIT.partialBody : exitCodeOfStatus(outcome, true) };
    }
    if (ok) {
      // "Not modified" says that the file is right as it is.
      if (outcome.status !== 304 || !this.#destination.isFile) await this.#destination.deliver();
      return { outcome, exitCode: EXIT.ok };
    }
    if (this.#errorResponse) return this.#endWithErrorResponse(this.#errorResponse, outcome);
    const errorCode = codeOf(error) ?? this.#errorCode;
    const exitCode = outcome.category === 'challenge' ? EXIT.http : exitCodeOfError(outcome, errorCode);
    return { outcome, errorCode, exitCode };
  }

  async #endWithErrorResponse(response: Response, outcome: Outcome): Promise<Ending> {
    const { flags, interruption } = this.#session;
    const exitCode = exitCodeOfStatus(outcome, flags.fail === true);
    // A failure replaces a file only when that is asked for.
    const isShown = flags.failWithBody || exitCode === EXIT.ok || !this.#destination.isFile;
    const body = isShown && (flags.failWithBody || !flags.fail) ? response.body : null;
    if (!body) response.body?.cancel().catch(() => {});
    if (!isShown) return { outcome, exitCode };
    const { signal } = interruption;
    try {
      await this.#save(new Response(body?.pipeThrough(new TransformStream(), { signal })));
    } catch (error) {
      signal.throwIfAborted();
      const errorCode = codeOf(error);
      return exitCode === EXIT.ok
        ? { outcome, errorCode, exitCode: exitCodeOfError(outcome, errorCode) }
        : { outcome, exitCode };
    }
    await this.#destination.deliver();
    return { outcome, exitCode };
  }

  readonly #send: Send = async (message) => {
    // The size of the partial file says where to go on.
    await this.#destination.drain?.();
    // With headers in front of it, the file is no part of what the server has.
    if (this.#showsHeaders || !this.#destination.isFile) return this.#sendObserved(message);
    const [reply, origin] = await sendContinuing(message, this.#sendObserved, this.#destination.continued);
    this.#origin = origin;
    return reply;
  };

  readonly #fetch = async (url: string, init: RequestInit): Promise<Response> => {
    this.#errorResponse?.body?.cancel().catch(() => {});
    this.#errorResponse = this.#errorCode = undefined;
    this.transfer = new Transfer();
    const response = await fetchThrough(this.#send, shapeOf)(url, init).catch((error: unknown) => {
      this.#errorCode = codeOf(error);
      throw error;
    });
    const { status, headers } = response;
    if (status === 206 && this.#hasBegun) this.transfer.earlierBytes = offsetOf(headers);
    this.#reportContinuation(status);
    this.#hasBegun ||= status === 200;
    if (status < 400) return response;
    this.#errorResponse = response;
    return Object.defineProperty(new Response(null, { headers }), 'status', { value: status });
  };

  /** Says what becomes of the bytes that were there before this answer. */
  #reportContinuation(status: number): void {
    const { log } = this.#session;
    const offset = this.#origin.keptBytes || this.transfer.earlierBytes;
    // The client may yet refuse the range that it is given.
    if (offset > 0) log.note(`trying to continue after ${size(offset)}`);
    else if (status !== 200) return;
    else if (this.#hasBegun) log.note('starting afresh, because the earlier transfer cannot be continued');
    else if (this.#destination.continued && this.#destination.exists)
      log.note('downloading the file again, because -C - continues only a partial file that forbear has kept');
  }

  readonly #save = async (response: PlainResponse): Promise<void> => {
    // Only a garbage collection frees a chunk, and by default a thousand pile up between two. Set before Node's own modules
    // are loaded, a flag would cost them their compiled code.
    setFlagsFromString('--minor-gc-task-trigger=5');
    const destination = this.#destination;
    await this.#orStop(() => destination.begin(this.#origin));
    if (this.#showsHeaders) await this.#orStop(() => destination.write(Buffer.concat(this.transfer.heads)));
    for await (const chunk of chunksWithin(response, this.#session.flags.maxFilesize ?? Infinity)) {
      await this.#orStop(() => destination.write(chunk));
    }
  };

  async #orStop(work: () => void | Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.#session.interruption.fail(error);
    }
  }
}

/** `Download` reads the body of an error itself, and needs a real stream for that. */
function shapeOf(reply: Reply): Response {
  return reply.status < 400 ? plainResponseOf(reply) : responseOf(reply);
}

function offsetOf(headers: Headers): number {
  return Number(headers.get('content-range')?.match(/\d+/)?.[0] ?? 0);
}
