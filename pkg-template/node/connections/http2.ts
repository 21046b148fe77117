// One HTTP/2 connection, through node:http2. undici 7's client fails the request in flight at a graceful GOAWAY, and
// takes a stream that the server cancelled for a whole body.

import type { ClientHttp2Session, ClientHttp2Stream, OutgoingHttpHeaders } from 'node:http2';
import type { Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { brokenBody, codedError } from '../errors.ts';
import { type ConnectionFacts, headerPairs, type Message, type Reply } from '../message.ts';
import { type Connection, Http1Required, IDLE_MS, MOST_HEADER_BYTES, Unanswered } from './connection.ts';
import { Exchange } from './exchange.ts';

export type Http2 = typeof import('node:http2');

const NO_ERROR = 0;
const REFUSED_STREAM = 7;
const HTTP_1_1_REQUIRED = 13;
const MOST_STREAMS = 100;
/** The default of 64 KB would limit a download to that much for each round trip. */
const WINDOW_BYTES = 4 << 20;
const ONLY_IN_HTTP1 = ['connection', 'host', 'http2-settings', 'proxy-connection', 'te'];

/** A server that closes a connection names the last stream that it may have acted on. */
interface GoAway {
  code: number;
  lastStreamId: number;
}

export class Http2Connection implements Connection {
  readonly facts: ConnectionFacts;
  onIdle?: () => void;
  readonly #socket: Socket;
  readonly #session: ClientHttp2Session;
  readonly #exchanges = new Set<Exchange>();
  #goAway: GoAway | undefined;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor({ connect }: Http2, socket: Socket, origin: string, facts: ConnectionFacts) {
    this.facts = facts;
    this.#socket = socket;
    this.#session = connect(origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: WINDOW_BYTES, maxHeaderListSize: MOST_HEADER_BYTES },
      maxHeaderListPairs: 10_000,
      // In megabytes. The windows already bound what a server can make it hold.
      maxSessionMemory: 1000,
    });
    // Each stream hears of the error too.
    this.#session.on('error', () => {});
    this.#session.on('goaway', (code, lastStreamId) => {
      this.#goAway = { code, lastStreamId };
    });
    this.#session.once('connect', (session) => session.destroyed || session.setLocalWindowSize(4 * WINDOW_BYTES));
    this.#rest();
  }

  /** A server that closes an HTTP/2 connection says which requests it has not read, so any request may use one. */
  takes(): boolean {
    const session = this.#session;
    if (session.closed || session.destroyed) return false;
    return this.#exchanges.size < Math.min(session.remoteSettings.maxConcurrentStreams ?? Infinity, MOST_STREAMS);
  }

  async send(message: Message, path: string): Promise<Reply> {
    const { body } = message;
    const canceller = new AbortController();
    const stream = this.#session.request(headersOf(message, path), { endStream: !body, signal: canceller.signal });
    const exchange = new Exchange(message, {
      resume: () => stream.resume(),
      stop: () => {
        canceller.abort();
        // The connection may be dead, and would then take every retry.
        if (!exchange.hasBegun) this.#session.close();
      },
    });
    this.#exchanges.add(exchange);
    clearTimeout(this.#idleTimer);
    this.#session.ref();
    receive(stream, exchange, () => this.#goAway);
    stream.on('close', () => {
      this.#exchanges.delete(exchange);
      if (this.#exchanges.size === 0) this.#rest();
    });
    if (body instanceof Uint8Array) stream.end(body);
    else if (body) upload(body.open(), stream, exchange);
    return exchange.reply;
  }

  close(reason: Error): void {
    for (const exchange of this.#exchanges) exchange.abort(reason);
    this.#destroy();
  }

  #rest(): void {
    this.#session.unref();
    this.#idleTimer = setTimeout(() => this.#destroy(), this.#session.closed ? 0 : IDLE_MS).unref();
    this.onIdle?.();
  }

  /** The session alone would wait for the server to close its side, which a frozen one never does. */
  #destroy(): void {
    clearTimeout(this.#idleTimer);
    this.#session.destroy();
    this.#socket.destroy();
  }
}

function headersOf({ url, method, headers }: Message, path: string): OutgoingHttpHeaders {
  return {
    ':method': method,
    ':path': path,
    ':authority': headers.get('host') ?? url.host,
    ...Object.fromEntries([...headers].filter(([name]) => !ONLY_IN_HTTP1.includes(name))),
  };
}

function receive(stream: ClientHttp2Stream, exchange: Exchange, goAway: () => GoAway | undefined): void {
  const wasCut = watchEnd(stream);
  const finish = (error?: Error): void => {
    const resetCode = stream.rstCode ?? NO_ERROR;
    if (!exchange.hasBegun) exchange.fail(unanswered(stream, goAway(), error));
    else if (error || resetCode !== NO_ERROR || wasCut()) exchange.fail(brokenBody());
    else exchange.end();
  };
  stream.on('response', (headers) => {
    exchange.begin({ version: '2', status: Number(headers[':status']), statusText: '', headers: headerPairs(headers) });
  });
  stream.on('data', (chunk: Buffer) => exchange.push(chunk) || stream.pause());
  // A stream that is cut ends too.
  stream.on('end', finish).on('error', finish).on('close', finish);
}

/**
 * A reset with NO_ERROR leaves the same code as a whole body. But Node ends a whole body before it closes the stream, and
 * a cut one after. The `end` event comes too late to tell, if the reader is behind. Deno and Bun may differ.
 */
function watchEnd(stream: ClientHttp2Stream): () => boolean {
  if (process.versions.deno || process.versions.bun) return () => false;
  let wasCut: boolean | undefined;
  const push = stream.push.bind(stream);
  stream.push = (chunk, encoding) => {
    if (chunk === null) wasCut ??= stream.closed;
    return push(chunk, encoding);
  };
  return () => wasCut === true;
}

function unanswered(
  { id, rstCode }: ClientHttp2Stream,
  goAway: GoAway | undefined,
  error: Error | undefined,
): Unanswered {
  const isLeftOut = goAway !== undefined && (id === undefined || id > goAway.lastStreamId);
  const notSent = codedError('ERR_NOT_SENT', 'The server did not take the request');
  if (goAway?.code === HTTP_1_1_REQUIRED ? isLeftOut : rstCode === HTTP_1_1_REQUIRED)
    return new Http1Required(notSent, false);
  if (rstCode === REFUSED_STREAM || isLeftOut) return new Unanswered(notSent, false);
  return new Unanswered(error ?? codedError('UND_ERR_SOCKET', 'The stream closed without an answer'), true);
}

function upload(chunks: AsyncIterable<Uint8Array>, stream: ClientHttp2Stream, exchange: Exchange): void {
  async function* watched(): AsyncGenerator<Uint8Array, void> {
    try {
      yield* chunks;
    } catch (error) {
      exchange.abort(error);
      throw error;
    }
  }
  // A server may answer without reading all of it, so only the source's own error counts.
  pipeline(watched, stream, () => {});
}
