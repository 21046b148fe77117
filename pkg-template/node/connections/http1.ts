// One HTTP/1 connection, through undici's parser.

import type { Socket } from 'node:net';
import type { Client, Dispatcher } from 'undici';
import { brokenBody, codedError, codeOf } from '../errors.ts';
import type { ConnectionFacts, Message, Reply, ReplyHead } from '../message.ts';
import { type Connection, IDLE_MS, isSafeToResend, MOST_HEADER_BYTES, Unanswered } from './connection.ts';
import { Exchange } from './exchange.ts';
import { malformedBody, malformedHead } from './malformed.ts';

export type Undici = typeof import('undici');

const MOST_HEAD_CHUNKS = 64;

/** A client for one socket that is already open. It never opens another. */
export function clientOn({ Client }: Undici, socket: Socket, origin: string, onTaken?: () => void): Client {
  return new Client(origin, {
    // undici stalls if it is called back at once.
    connect: (_, callback) =>
      queueMicrotask(() => {
        if (socket.destroyed) return callback(codedError('ERR_NOT_SENT', 'The connection closed early'), null);
        callback(null, socket);
        onTaken?.();
      }),
    maxHeaderSize: MOST_HEADER_BYTES,
    keepAliveTimeout: IDLE_MS,
    keepAliveMaxTimeout: IDLE_MS,
    // The request's signal is its only time limit.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
}

export class Http1Connection implements Connection {
  readonly facts: ConnectionFacts;
  onIdle?: () => void;
  readonly #socket: Socket;
  readonly #client: Client;
  #exchange: Exchange | undefined;
  /** The bytes of the response up to the end of its headers, which undici does not show. */
  #head: Buffer[] = [];

  constructor(undici: Undici, socket: Socket, origin: string, facts: ConnectionFacts) {
    this.facts = facts;
    this.#socket = socket;
    // Before undici reads from the socket, this listener would set it flowing.
    this.#client = clientOn(undici, socket, origin, () => socket.on('data', this.#keepHead));
    socket.prependListener('error', keepResetAnError);
  }

  /** The server may be closing this connection right now, and nothing would tell whether it had read the request. */
  takes(message: Message): boolean {
    return !this.#exchange && !this.#socket.destroyed && isSafeToResend(message);
  }

  send(message: Message, path: string): Promise<Reply> {
    const { method, body } = message;
    let resume = (): void => {};
    const exchange = new Exchange(message, { resume: () => resume(), stop: () => this.#destroy() });
    this.#exchange = exchange;
    const request = {
      path,
      method,
      headers: message.headers,
      body: body instanceof Uint8Array ? body : body?.open(),
      // Such requests never take an idle connection, so theirs would only pile up.
      reset: isSafeToResend(message) ? undefined : true,
    };
    this.#client.dispatch(request as Dispatcher.DispatchOptions, {
      onConnect() {},
      onHeaders: (status, raw, resumeParser, statusText) => {
        if (status < 200) return true;
        resume = resumeParser;
        const version = this.#head[0]?.toString('latin1', 0, 8) === 'HTTP/1.0' ? '1.0' : '1.1';
        this.#head = [];
        exchange.begin({ version, status, statusText, headers: pairs(raw) });
        return true;
      },
      onData: (chunk) => exchange.push(chunk),
      onComplete: () => {
        this.#exchange = undefined;
        exchange.end();
        this.onIdle?.();
      },
      onError: (error) => {
        exchange.fail(exchange.hasBegun ? errorInBody(error) : this.#errorInHead(error));
        this.#destroy();
      },
    });
    return exchange.reply;
  }

  close(reason: Error): void {
    this.#exchange?.abort(reason);
    this.#destroy(reason);
  }

  #destroy(reason: Error | null = null): void {
    this.#client.destroy(reason, () => {});
    this.#socket.destroy();
  }

  readonly #keepHead = (chunk: Buffer): void => {
    if (this.#exchange?.hasBegun === false && this.#head.length < MOST_HEAD_CHUNKS) this.#head.push(chunk);
  };

  #errorInHead(error: Error): Error {
    const code = codeOf(error) ?? '';
    if (code === 'UND_ERR_HEADERS_OVERFLOW') {
      return codedError('ERR_HEADERS_TOO_LARGE', "The response's headers are larger than 1 MiB");
    }
    // undici reports any fault after a Content-Length as a body of the wrong length.
    if (error.name === 'HTTPParserError' || code === 'UND_ERR_RES_CONTENT_LENGTH_MISMATCH') {
      return malformedHead(Buffer.concat(this.#head).toString('latin1'));
    }
    const hasClosed = /^(UND_ERR_SOCKET|ECONNRESET|EPIPE|ERR_NOT_SENT)/.test(code);
    return hasClosed && this.#head.length === 0 ? new Unanswered(error, code !== 'ERR_NOT_SENT') : error;
  }
}

function errorInBody(error: Error): Error {
  if (error.name === 'HTTPParserError') return /EOF/.test(error.message) ? brokenBody() : malformedBody();
  return /^UND_ERR_(SOCKET|RES_CONTENT_LENGTH)/.test(codeOf(error) ?? '') ? brokenBody() : error;
}

/** undici takes ECONNRESET for the end of a body that has no stated length, and would pass half of one as whole. */
function keepResetAnError(error: NodeJS.ErrnoException): void {
  if (error.code === 'ECONNRESET') error.code = 'ECONNRESET_BY_PEER';
}

function pairs(raw: Buffer[]): ReplyHead['headers'] {
  const headers: ReplyHead['headers'] = [];
  for (let at = 0; at < raw.length; at += 2) {
    headers.push([raw[at]?.toString('latin1') ?? '', raw[at + 1]?.toString('latin1') ?? '']);
  }
  return headers;
}
