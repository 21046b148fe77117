// Cheaper ways into forbear's own transports and functions, for a response that no user will see. Building a Response,
// its Headers and its stream costs more than the request itself.

/** As much of a response as the command reads. A Response is one too. */
export interface PlainResponse {
  status: number;
  url: string;
  headers: Pick<Headers, 'get' | 'has'>;
  body: AsyncIterable<Uint8Array> | null;
}

export interface PlainChunks extends AsyncIterable<Uint8Array> {
  /** Gives the whole body if it has arrived already, as a small one has with its headers. */
  takeWhole?(): Uint8Array[] | undefined;
}

/** As much of a response as the client reads. Its body has the shape of a Node stream, as node-fetch's does. */
export interface TransportResponse extends PlainResponse {
  isPlain: true;
  statusText: string;
  redirected: boolean;
  headers: PlainResponse['headers'] & Iterable<[string, string]>;
  body: PlainChunks & { destroy(): void };
}

/** What any transport gives the client. */
export type Received = Response | TransportResponse;

/** A transport counts here what it has sent of a request. It is `Progress` in src/call/body/facts.rs. */
export interface Upload {
  bytes: number;
  isWorking: boolean;
}

/** It leaves `init` and its headers as they are. */
export type PlainFetch = (url: URL, init: RequestInit, upload: Upload) => Promise<Received>;

const KEY = Symbol.for('forbear.plainFetch');

export function offerPlainFetch<Transport extends object>(transport: Transport, plain: PlainFetch): Transport {
  return Object.defineProperty(transport, KEY, { value: { transport, plain } });
}

export function plainFetchOf(transport: object): PlainFetch | undefined {
  const offer = (transport as { [KEY]?: { transport: object; plain: PlainFetch } })[KEY];
  // A proxy of the transport shows the offer too, and must not be bypassed.
  return offer?.transport === transport ? offer.plain : undefined;
}

const TAKES_PLAIN = Symbol('forbear.takesPlainResponse');

/** Marks a `read` or a `shouldRetry` that needs no more than a `PlainResponse`. */
export function takingPlainResponse<Hook extends object>(hook: Hook): Hook {
  return Object.assign(hook, { [TAKES_PLAIN]: true });
}

export function takesPlainResponse(hook: object): boolean {
  return TAKES_PLAIN in hook;
}
