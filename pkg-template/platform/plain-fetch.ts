// Cheaper ways into forbear's own transports and `read` functions, for a response that no user will see. Building a
// Response, its Headers and its stream costs more than the request itself.

/** A `fetch` whose response has only what the client reads. It leaves `init` and its headers as they are. */
export type PlainFetch = (url: URL, init: RequestInit) => Promise<Response>;

export interface PlainChunks extends AsyncIterable<Uint8Array> {
  /** Gives the whole body if it has arrived already, as a small one has with its headers. */
  takeWhole?(): Uint8Array[] | undefined;
}

const KEY = Symbol.for('forbear.plainFetch');

export function offerPlainFetch<Transport extends object>(transport: Transport, plain: PlainFetch): Transport {
  return Object.defineProperty(transport, KEY, { value: { transport, plain } });
}

export function plainFetchOf(transport: object): PlainFetch | undefined {
  const offer = (transport as { [KEY]?: { transport: object; plain: PlainFetch } })[KEY];
  // A proxy of the transport shows the offer too, and must not be bypassed.
  return offer?.transport === transport ? offer.plain : undefined;
}

const PLAIN_READ = Symbol('forbear.plainRead');

/** As much of a response as the command reads. */
export interface PlainResponse {
  status: number;
  url: string;
  headers: Pick<Headers, 'get' | 'has'>;
  body: AsyncIterable<Uint8Array> | null;
}

/** Marks a `read` that needs no more. */
export function plainRead<Read extends (response: PlainResponse, context: never) => unknown>(read: Read): Read {
  return Object.assign(read, { [PLAIN_READ]: true });
}

export function isPlainRead(read: object): boolean {
  return PLAIN_READ in read;
}
