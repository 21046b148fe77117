// What the layers of the transport hand to each other. Each layer takes a `Send` and gives a `Send`.

import type { PlainChunks, Upload } from '../platform/plain-fetch.ts';

/** A request's body that is not held in memory. */
export interface StreamedBody {
  /** `undefined` if it is known only at the end. */
  size: number | undefined;
  /** Whether `open` can be called again. */
  isReplayable: boolean;
  open(): AsyncIterable<Uint8Array>;
}

export interface Message {
  url: URL;
  method: string;
  /** By lower-case name. */
  headers: Map<string, string>;
  body: Uint8Array | StreamedBody | undefined;
  redirect: RequestRedirect;
  /** How many redirects led here. */
  redirects: number;
  signal: AbortSignal | undefined;
  /** Where the command counts what has been sent. */
  upload?: Upload | undefined;
  /** Hears when a connection is ready to take the request. */
  onConnection?: ((facts: ConnectionFacts) => void) | undefined;
}

/** Times are on `performance.now()`. */
export interface ConnectionFacts {
  remoteAddress: string | undefined;
  remotePort: number | undefined;
  localAddress: string | undefined;
  localPort: number | undefined;
  isHttp2: boolean;
  resolvedAt: number;
  connectedAt: number;
  /** The end of the TLS handshake, if there was one. */
  securedAt: number | undefined;
}

export interface ReplyHead {
  version: '1.0' | '1.1' | '2';
  status: number;
  statusText: string;
  /** In the server's order and letter case, with one byte in each character. */
  headers: [name: string, value: string][];
}

export interface Reply extends ReplyHead {
  message: Message;
  /** Throws, after the bytes that did arrive, if it is not whole. */
  body: PlainChunks;
  /** Gives up the rest of the body. */
  cancel(): void;
  /** Set if the body is to be gunzipped. Called before it is read, it asks for the gzip file itself. */
  keepGzip?: (() => void) | undefined;
}

export type Send = (message: Message) => Promise<Reply>;

/** `name` is in lower case. */
export function headerValues({ headers }: ReplyHead, name: string): string[] {
  return headers.filter(([own]) => own.length === name.length && own.toLowerCase() === name).map(([, value]) => value);
}

/** From the object that Node and undici give, without HTTP/2's pseudo-headers. */
export function headerPairs(headers: Record<string, string | string[] | undefined>): ReplyHead['headers'] {
  return Object.entries(headers).flatMap(([name, values = []]) =>
    name.startsWith(':') ? [] : [values].flat().map((value): [string, string] => [name, value]),
  );
}

/** Whether the body is empty by definition, whatever its Content-Length says. */
export function isBodiless(method: string, status: number): boolean {
  return method === 'HEAD' || status === 204 || status === 205 || status === 304;
}

export function canSendAgain({ body }: Message): boolean {
  return !body || body instanceof Uint8Array || body.isReplayable;
}
