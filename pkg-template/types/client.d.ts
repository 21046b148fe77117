import type { AddedItem, CollectContext, CollectItem, CollectOptions, CollectResult, SharedItems } from './collect.js';
import type { ResetUnit } from './headers.js';
import type { Observation, WaitCause } from './observation.js';
import type { Outcome } from './outcome.js';
import type { DoneEvent, RetryEvent, RetryPolicy } from './retry.js';
import type { Store, StoreErrorEvent } from './store.js';

export type ClientEvent = RetryEvent | DoneEvent | StoreErrorEvent;

export interface KnownLimit {
  limit: number;
  windowMs: number;
  /**
   * `'requests'`, or a name that is used in `cost`.
   * @default 'requests'
   */
  unit?: string | undefined;
}

export interface HostLimits {
  /**
   * The most requests in flight. The client uses fewer when that serves as well. `'auto'` starts at 8, and goes up to
   * 256 while the host's latency holds. A request counts until its headers for `fetch`, and until `read` ends for `request`.
   * @default 8, or 6 in a Cloudflare Worker
   */
  concurrency?: number | 'auto' | undefined;
  /**
   * With `'body'`, a successful `fetch` counts against `concurrency` until its body is read, cancelled or timed out.
   * @default 'headers'
   */
  holdUntil?: 'headers' | 'body' | undefined;
  /**
   * A ceiling that always holds, shared by all clients on one store.
   * @default Infinity
   */
  requestsPerSecond?: number | undefined;
  /**
   * Known limits, at most 8. All hold over any such window, and are shared by all clients on one store.
   * @default []
   */
  limits?: readonly KnownLimit[] | undefined;
  /**
   * The most calls waiting for the host. One more is refused at once with `queue-full`.
   * @default 10000
   */
  maxQueue?: number | undefined;
  /**
   * Whether to learn a pace from the host's answers. A pause holds either way.
   * @default true
   */
  adaptive?: boolean | undefined;
  /** @default 'auto' */
  resetUnit?: ResetUnit | undefined;
}

export interface NextAttempt {
  url: string;
  /** In upper case. */
  method: string;
  headers: Headers;
  /** What will be sent; `undefined` for no body, and for a stream. */
  body: string | Uint8Array | URLSearchParams | Blob | undefined;
  /** Counts from 1. */
  attempt: number;
  lastStatus: number | null;
}

export interface NextRequest {
  url: string;
  /** In upper case. */
  method: string;
  headers: Headers;
}

export interface FailedResponse {
  status: number;
  headers: Headers;
  /** Its first 8 KB, or as much as came within a second. */
  body: string;
}

/** The part of the Cache API that a client uses. */
export interface ResponseCache {
  match(request: Request): Promise<Response | null | undefined> | Response | null | undefined;
  put(request: Request, response: Response): unknown;
}

/** What can be set for a whole client, and for one call through `init.retry`. */
export interface CallPolicy extends RetryPolicy {
  /** Hears of each retry, each end and each store error. If it throws, that is reported and the result stands. */
  onEvent?: ((event: ClientEvent) => void) | undefined;
  /**
   * Runs after the wait for the host, holding a permit. It may change `headers`, to refresh a token or to sign, and
   * the changes last for the rest of the call. It does not run for a redirect.
   */
  beforeAttempt?: ((next: NextAttempt) => unknown) | undefined;
  /**
   * Runs before every request that leaves: each attempt (after `beforeAttempt`), redirect, range, canary and robots.txt.
   * These may go to other hosts than the call's own. It may be async, and changes to `headers` are for that request
   * alone. If it throws, nothing is sent, and the call ends as `not-retryable` with that error.
   */
  beforeSend?: ((next: NextRequest) => unknown) | undefined;
  /**
   * Reads a wait from a failed response. A number of milliseconds makes the response a rate limit with that wait,
   * whatever its status, and `undefined` keeps the usual reading. It is not asked about a challenge page.
   */
  waitHint?: ((response: FailedResponse) => number | undefined | Promise<number | undefined>) | undefined;
  /**
   * The call's headers go only to these origins, and to that of the URL which you gave or listed. A redirect or an added
   * item that leads elsewhere goes without them. The User-Agent goes everywhere.
   * @default an added item gets all headers, and a redirect to another origin all but Authorization and Cookie
   */
  sendHeadersTo?: readonly string[] | undefined;
  /** What a call spends, in at most 4 units, such as `{ tokens: 1200 }`. An announced unit that it leaves out is estimated. */
  cost?: Readonly<Record<string, number | undefined>> | undefined;
  /**
   * Higher goes first among the calls that wait for a host.
   * @default 0
   */
  priority?: number | undefined;
  /**
   * Gives each POST or PATCH one UUID as its `Idempotency-Key`, which makes it safe to repeat. A key of your own
   * goes in that header.
   * @default false
   */
  idempotencyKey?: boolean | undefined;
  /**
   * Overrides the rule of what is safe to repeat, as for a GraphQL read sent by POST. A stream is still sent once.
   * @default true for GET, HEAD, OPTIONS, QUERY, PUT, DELETE and any request with an Idempotency-Key
   */
  repeatable?: boolean | undefined;
}

export interface ClientOptions extends CallPolicy {
  /**
   * The transport. Unknown `init` fields, such as `dispatcher` and `cf`, pass through to it.
   * @default the global fetch, looked up at each call
   */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  /** Sent unless the request has its own. */
  userAgent?: string | undefined;
  /** The limits of every host, or a function of the host key that gives them. */
  perHost?: HostLimits | ((hostKey: string) => HostLimits | undefined) | undefined;
  /**
   * What shares a limit. The key may hold a token, so stores and `stats()` see only its hash. `body` is
   * `undefined` unless the request's body is a string.
   * @default the URL's origin, unhashed
   */
  hostKey?:
    | ((request: { url: string; method: string; headers: Headers; body: string | undefined }) => string)
    | undefined;
  /** Shares each host's pause, pace, quota and outage state with other processes. */
  store?: Store | undefined;
  /**
   * Answers a GET from an earlier response to the same URL, with no turn and no attempt. Only whole 2xx responses are
   * put in it, and they never expire. It is for developing a scraper, and is not an HTTP cache.
   */
  cache?: ResponseCache | undefined;
  /**
   * Obeys robots.txt and its Crawl-delay, under the product token of `userAgent`, which is then required.
   * @default false
   */
  robots?: boolean | undefined;
  /** Hears of each call, attempt and wait, and of each change of a host. If it throws, that is reported. */
  observe?: ((event: Observation) => void) | undefined;
}

export interface CallOptions extends CallPolicy {
  /**
   * A stable name for the operation, copied to its events and outcome.
   * @default a 128-bit hash of the method, full URL and body
   */
  id?: string | null | undefined;
}

export type FetchInit = RequestInit & {
  /** Options for this call, laid over the client's. */
  retry?: CallOptions | undefined;
};

export interface ReadContext {
  /** Counts from 1, as in `beforeAttempt`. */
  attempt: number;
}

/** How to turn a response into a record. A function gets the streaming response, and must be done with it when it returns. */
export type Read<Context = ReadContext> =
  'text' | 'json' | 'bytes' | ((response: Response, context: Context) => unknown);

/** The record that a `Read` gives. */
export type ValueOf<R extends Read<never>> = R extends 'text'
  ? string
  : R extends 'bytes'
    ? Uint8Array
    : R extends (response: Response, context: never) => infer Value
      ? Awaited<Value>
      : unknown;

/** A `read` that cannot add has results for only the list's items. */
type AddedBy<R> = R extends string | ((response: Response, context: { attempt: number }) => unknown)
  ? never
  : AddedItem;

/** `NoInfer`, for a TypeScript before 5.4. */
type NotInferred<T> = [T][T extends unknown ? 0 : never];

/** Gives an inline `read` the types of its parameters, which the default of `R` would otherwise hide. */
type InlineRead<R, Context> = [R] extends [string] ? (response: Response, context: Context) => never : never;

export type RequestOptions<R extends Read<never> = Read, Context = ReadContext> = FetchInit & {
  /**
   * Runs inside the attempt, so a body that breaks off is retried. `'text'` honours the response's charset, and
   * `'json'` gives `null` for an empty body.
   * @default 'text'
   */
  read?: R | InlineRead<R, Context> | undefined;
  /**
   * Statuses besides 2xx that are read and count as ok, such as 304.
   * @default []
   */
  acceptStatuses?: readonly number[] | undefined;
  /**
   * The most bytes to read, after decompression. More is `invalid-content`.
   * @default 67108864 (64 MiB)
   */
  maxBodyBytes?: number | undefined;
  /**
   * How much of a failed response's body to keep as `errorBody`.
   * @default 0
   */
  errorBodyBytes?: number | undefined;
};

export type Result<Value> = (
  | { ok: true; value: Value; error?: undefined; errorBody?: undefined }
  | { ok: false; value?: undefined; error: unknown; errorBody?: string }
) & {
  outcome: Outcome;
  /** The last URL that was requested. Unlike the outcome's it is whole, so think before you log it. */
  url: string;
  /** Whether a redirect led to `url`. */
  redirected: boolean;
};

export interface HostStats {
  operations: number;
  attempts: number;
  /** Operations whose outcome was `ok`. */
  results: number;
  inFlight: number;
  queued: number;
  /** The present pace; `Infinity` while there is none. */
  requestsPerSecond: number;
  /** Epoch milliseconds. */
  pausedUntil: number | null;
  /** How many requests may be in flight at present. */
  concurrency: number;
  /** The recent mean time to an answer's headers; `null` before the first. */
  latencyMs: number | null;
  /** What holds the next call. */
  limitedBy: WaitCause | null;
  /** For how long each cause has held calls that were waiting for the host, however many they were. */
  waitedMs: Record<WaitCause, number>;
  /** How often the host has answered with each status. */
  statuses: Record<number, number>;
  /** Of the bodies that `request` and `collect` have read, after decompression. */
  bytes: number;
}

export interface ClientStats {
  operations: number;
  attempts: number;
  /** Operations whose outcome was `ok`. */
  results: number;
  /** Items that a journal had as done. */
  skipped: number;
  /** Items for which `refresh` got a 304. */
  unchanged: number;
  /** The hosts in memory. Past a few thousand, idle ones are forgotten; the totals keep their counts. */
  hosts: Record<string, HostStats>;
}

/** Every method works detached from its client. */
export interface Client {
  /**
   * `fetch`, with retries and a memory of each host.
   * @throws {RetryError} when it stops without a response to return.
   * @throws a `TimeoutError` when the deadline passes in flight, or the reason of an abort.
   */
  fetch(input: string | URL | Request, init?: FetchInit): Promise<Response>;
  /**
   * `retryGet` under this client's pacing for the URL's host. `fetchOnce` makes the request, with any HTTP client or a
   * browser. It may give a response of fetch, got, axios, Playwright or Puppeteer. Any other value is a success.
   * @throws {RetryError} when it gives up on a response, or else what `fetchOnce` last threw.
   */
  run<Value>(
    url: string | URL,
    fetchOnce: (signal: AbortSignal) => Value | PromiseLike<Value>,
    options?: CallOptions,
  ): Promise<Value>;
  /** Fetches and reads one record. It rejects only on a bad option or the caller's abort. */
  request<R extends Read = 'text'>(
    input: string | URL | Request,
    options?: RequestOptions<R>,
  ): Promise<Result<ValueOf<R>>>;
  /**
   * Yields this process's share of a list that many work on. It ends when the whole list is done or deferred, and
   * `break` or an abort hands back what it holds.
   */
  collect<R extends Read<CollectContext<AddedItem>> = 'text'>(
    list: SharedItems,
    options?: CollectOptions<R, AddedItem> & { journal?: undefined; refresh?: false | undefined },
  ): AsyncGenerator<CollectResult<AddedItem, ValueOf<R>>, void, undefined>;
  /** Yields one result for each item, as they finish. `break` or an abort cancels what is in flight. */
  collect<Item extends CollectItem, R extends Read<CollectContext<Item>> = 'text'>(
    items: Iterable<Item> | AsyncIterable<Item>,
    options?: CollectOptions<R, NotInferred<Item>>,
  ): AsyncGenerator<CollectResult<Item | AddedBy<R>, ValueOf<R>>, void, undefined>;
  /**
   * Changes options for the calls that start from now on. Host limits also apply to calls already waiting.
   * `perHost` and `backoff` merge with their present values. `store` cannot change.
   */
  configure(options: Omit<ClientOptions, 'store'>): void;
  stats(): ClientStats;
}

/**
 * A client that paces itself for each host. It is safe at module scope in a Worker.
 * @throws {TypeError | RangeError} for a bad or unknown option.
 */
export declare function createClient(options?: ClientOptions): Client;

export interface ContentErrorOptions {
  /**
   * Whether fetching again could give a better record. The response's own `Retry-After` is then obeyed.
   * @default false
   */
  retry?: boolean | undefined;
  /**
   * Makes the response count as a 429, for the call and for its host.
   * @default false
   */
  rateLimited?: boolean | undefined;
  /** The wait that the body asks for. */
  waitMs?: number | undefined;
  cause?: unknown;
}

/** Thrown by a `read` function to refuse a record. */
export declare class ContentError extends Error {
  constructor(message?: string, options?: ContentErrorOptions);
  readonly name: 'ContentError';
  readonly retry: boolean;
  readonly rateLimited: boolean;
  readonly waitMs: number | undefined;
}
