// One URL through `client.request` and into its destination.

import { type ClientOptions, createClient, type Outcome } from 'forbear';
import { codeOf, EXIT } from '../failure.ts';
import type { Flags } from '../flags/parse.ts';
import type { RequestTemplate } from '../flags/request.ts';
import type { Interruption } from '../interruption.ts';
import { Transport } from '../transport/index.ts';
import type { Destination } from './destination.ts';
import { exitCodeOfError, exitCodeOfStatus } from './exit-code.ts';

/** To curl, a redirect that it does not follow is a success. */
const REDIRECT_STATUSES = Array.from({ length: 100 }, (_, n) => 300 + n);

interface Ending {
  outcome: Outcome;
  exitCode: number;
  errorCode?: string | undefined;
}

export class Download {
  /** The last attempt's, if it got that far. */
  status: number | null = null;
  readonly #flags: Flags;
  readonly #destination: Destination;
  readonly #interruption: Interruption;
  readonly #transport: Transport;
  /** The library drops the body of an error, which curl prints. So that body stays here, unread. */
  #errorResponse: Response | undefined;
  /** A call that stops while it waits for the host no longer has its last attempt's error. */
  #errorCode: string | undefined;

  constructor(flags: Flags, destination: Destination, interruption: Interruption) {
    this.#flags = flags;
    this.#destination = destination;
    this.#interruption = interruption;
    this.#transport = new Transport(flags, interruption);
  }

  async run(url: URL, request: RequestTemplate, options: ClientOptions): Promise<Ending> {
    // A lone call has no traffic to pace, and its waits are the ones that the flags name.
    const perHost = { ...options.perHost, adaptive: false };
    const client = createClient({ ...options, perHost, fetch: this.#fetch, signal: this.#interruption.signal });
    const { ok, error, outcome } = await client.request(url, {
      ...request,
      read: this.#save,
      acceptStatuses: REDIRECT_STATUSES,
      maxBodyBytes: Infinity,
    });
    if (ok) {
      // "Not modified" says that the file is right as it is.
      if (outcome.status !== 304) await this.#destination.deliver();
      return { outcome, exitCode: EXIT.ok };
    }
    if (this.#errorResponse) return this.#endWithErrorResponse(this.#errorResponse, outcome);
    const errorCode = codeOf(error) ?? this.#errorCode;
    const exitCode = outcome.category === 'challenge' ? EXIT.http : exitCodeOfError(outcome, errorCode);
    return { outcome, errorCode, exitCode };
  }

  async #endWithErrorResponse(response: Response, outcome: Outcome): Promise<Ending> {
    const exitCode = exitCodeOfStatus(outcome, this.#flags.fail === true);
    // A failure never replaces a file.
    if (this.#flags.fail || (exitCode !== EXIT.ok && this.#destination.isFile)) return { outcome, exitCode };
    const { signal } = this.#interruption;
    try {
      await this.#save(new Response(response.body?.pipeThrough(new TransformStream(), { signal })));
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

  readonly #fetch = async (url: string, init: RequestInit): Promise<Response> => {
    this.#errorResponse?.body?.cancel().catch(() => {});
    this.#errorResponse = this.#errorCode = undefined;
    this.status = null;
    const response = await this.#transport.fetch(url, init).catch((error: unknown) => {
      this.#errorCode = codeOf(error);
      throw error;
    });
    this.status = response.status;
    if (response.status < 400) return response;
    this.#errorResponse = response;
    return Object.defineProperty(new Response(null, { headers: response.headers }), 'status', { value: this.status });
  };

  readonly #save = async ({ body }: Response): Promise<void> => {
    this.#destination.reset();
    for await (const chunk of body ?? []) {
      try {
        await this.#destination.write(chunk);
      } catch (error) {
        this.#interruption.fail(error);
      }
    }
  };
}
