// What the pool needs of a connection, in either version of HTTP.

import { type ConnectionFacts, canSendAgain, type Message, type Reply } from '../message.ts';

/** Most servers keep an idle connection for five seconds or more. */
export const IDLE_MS = 4000;
export const MOST_HEADER_BYTES = 1 << 20;
const SAFE_METHODS = ['GET', 'HEAD', 'OPTIONS', 'QUERY'];

/** Where a request goes, and how. */
export interface Upstream {
  /** Equal for all requests that may share a connection. */
  key: string;
  /** The server that reads the request: the origin, or a proxy that forwards it. */
  server: URL;
  /** A proxy that relays the connection to `server`. */
  tunnel: URL | undefined;
  isForwarded: boolean;
  mayUseHttp2: boolean;
  /** What the request line names. */
  target: string;
}

export interface Connection {
  readonly facts: ConnectionFacts;
  /** Called when its last request has ended, and it stays open. */
  onIdle?: () => void;
  /** Whether it has room for this request, and can be trusted with it. */
  takes(message: Message): boolean;
  /** Rejects with `Unanswered` if the connection failed before any of the response. */
  send(message: Message, target: string): Promise<Reply>;
  close(reason: Error): void;
}

export class Unanswered extends Error {
  /** False if the server provably did not act on the request. */
  readonly mayHaveArrived: boolean;

  constructor(cause: unknown, mayHaveArrived: boolean) {
    super('The connection failed before the response', { cause });
    this.mayHaveArrived = mayHaveArrived;
  }
}

/** The server has refused the request unread, and will take it over HTTP/1.1. */
export class Http1Required extends Unanswered {}

/** Whether a second copy of the request is harmless. */
export function isSafeToResend(message: Message): boolean {
  const { method, headers } = message;
  const isSafe = SAFE_METHODS.includes(method) || headers.has('idempotency-key');
  return isSafe && canSendAgain(message);
}
