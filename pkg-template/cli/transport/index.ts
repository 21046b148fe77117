// The client's `fetch`: one attempt as curl would make it.

import { finished } from 'node:stream';
import type { Flags } from '../flags/parse.ts';
import type { Interruption } from '../interruption.ts';
import { openSink, type Sink } from '../sink.ts';
import { exchange, type Reply } from './exchange.ts';
import { basicCredentials, proxyFor } from './proxies.ts';
import { type Hop, nextHop, type RedirectRules } from './redirects.ts';
import { Routes } from './routes.ts';
import { Throttle } from './throttle.ts';

const CURL_CONNECT_TIMEOUT_MS = 300_000;
const BODILESS_STATUSES = [204, 205, 304];

/** Where `forbear collect` departs from curl. */
interface ListRules {
  stallMs?: number;
  keepsWrites?: boolean;
}

export class Transport {
  readonly #flags: Flags;
  readonly #interruption: Interruption;
  readonly #routes: Routes;
  readonly #redirectRules: RedirectRules;
  readonly #throttle: Throttle | undefined;
  readonly #headerDump: Sink | undefined;

  constructor(flags: Flags, interruption: Interruption, { stallMs = Infinity, keepsWrites = false }: ListRules = {}) {
    const { connectTimeout = Math.min(stallMs, CURL_CONNECT_TIMEOUT_MS), limitRate = Infinity, dumpHeader } = flags;
    this.#flags = flags;
    this.#interruption = interruption;
    this.#routes = new Routes({ connectMs: connectTimeout, stallMs });
    this.#redirectRules = { keepsMethod: flags.request !== undefined, keepsWrites };
    this.#throttle = limitRate === Infinity ? undefined : new Throttle(limitRate);
    this.#headerDump = dumpHeader === undefined ? undefined : openSink(dumpHeader);
  }

  readonly fetch = async (url: string, init: RequestInit): Promise<Response> => {
    const { signal, end } = limitTime(init.signal as AbortSignal, this.#flags.maxTime ?? Infinity);
    const body = typeof init.body === 'string' ? Buffer.from(init.body) : (init.body as Uint8Array | undefined);
    let hop: Hop = {
      url: new URL(url),
      method: init.method as string,
      headers: init.headers as Headers,
      body,
      depth: 0,
    };
    try {
      for (;;) {
        const reply = await this.#send(hop, signal);
        let next: Hop | undefined;
        try {
          next = this.#flags.location ? nextHop(hop, reply, this.#redirectRules) : undefined;
          if (!next) return this.#toResponse(reply, signal, end);
        } catch (error) {
          reply.body.destroy();
          throw error;
        }
        // By now a short body has usually ended, and its connection stays open for the next request.
        reply.body.destroy();
        hop = next;
      }
    } catch (error) {
      end();
      // Naming another server tells the library that the first one has answered, so that it repeats no POST.
      throw hop.depth === 0 ? error : Object.assign(new Error('After a redirect', { cause: error }), { hostname: '-' });
    }
  };

  async #send({ url, method, headers: given, body }: Hop, signal: AbortSignal): Promise<Reply> {
    const credentials = basicCredentials(url);
    const headers = { ...(credentials && { authorization: credentials }), ...Object.fromEntries(given) };
    const slowBody = body?.length ? this.#throttle?.pass([body], signal) : undefined;
    if (slowBody) Object.assign(headers, { 'content-length': String(body?.length) });
    const proxy = await this.#orStop(() => proxyFor(url, this.#flags.proxy));
    const reply = await exchange(this.#routes.to(url, proxy), { method, headers, body: slowBody ?? body }, signal);
    await this.#orStop(() => this.#headerDump?.(headerBlock(reply)));
    return reply;
  }

  async #orStop<T>(work: () => T | Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      return this.#interruption.fail(error);
    }
  }

  #toResponse({ status, headers, body }: Reply, signal: AbortSignal, end: () => void): Response {
    const chunks: AsyncIterator<Uint8Array> = this.#throttle?.pass(body, signal) ?? body[Symbol.asyncIterator]();
    const release = (): void => {
      end();
      body.destroy();
    };
    finished(body, (error) => error && end());
    const pull = async (stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      const { done, value } = await chunks.next();
      if (!done) return stream.enqueue(value);
      end();
      stream.close();
    };
    const isBodiless = BODILESS_STATUSES.includes(status);
    if (isBodiless) release();
    const stream = isBodiless ? null : new ReadableStream({ pull, cancel: release }, { highWaterMark: 0 });
    // Response refuses a status above 599, which some servers send.
    const response = new Response(stream, { status: Math.min(status, 599), headers });
    return Object.defineProperty(response, 'status', { value: status });
  }
}

/** --max-time. Its error is a timeout that the library retries, unlike the end of its own budget. */
function limitTime(parent: AbortSignal, ms: number): { signal: AbortSignal; end(): void } {
  if (ms === Infinity) return { signal: parent, end: () => {} };
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(Object.assign(new Error('Timed out'), { code: 'ETIMEDOUT' })), ms);
  // The parent lasts for one attempt, so this listener goes with it.
  parent.addEventListener('abort', () => controller.abort(parent.reason));
  return { signal: controller.signal, end: () => clearTimeout(timer) };
}

function headerBlock({ status, statusText, headers }: Reply): Buffer {
  const lines = [`HTTP/1.1 ${status} ${statusText}`, ...headers.map(([name, value]) => `${name}: ${value}`)];
  return Buffer.from(`${lines.join('\r\n')}\r\n\r\n`, 'latin1');
}
