// Counting the bytes of a body that the caller reads, so that a default time limit can tell progress from a trickle.
//
// The response and its stream stay the runtime's own objects. Each only gets a prototype whose readers count.

import { type BodyLimit, guardResponse, type Owner } from './bodies.ts';
import { decodeUtf8, joinChunks, viewOf } from './bytes.ts';

const METER = Symbol('forbear.meter');
const NO_SIGNALS: Owner = { signals: [], request: undefined };

type Metered<T> = T & { [METER]: Meter };
type Stream = ReadableStream<Uint8Array>;
type Guard = { end(): void };
type Read = (...parts: []) => Promise<{ value?: ArrayBufferView | undefined }>;

/** Guards a body under a limit that the caller gave. */
export function guardLimited(
  task: Owner,
  response: unknown,
  controller: AbortController,
  ms: number,
  isOwnLimit: boolean,
): void {
  guardResponse(task, response, controller, ms, { option: isOwnLimit ? 'bodyTimeoutMs' : 'budgetMs' });
}

/**
 * Guards a body whose time runs only while it is being read. After `ms` it gets `moreMs` again and again, for as long as
 * it has grown by `usefulBytes` since the last time.
 */
export function guardMetered(
  task: Owner,
  response: Response,
  controller: AbortController,
  ms: number,
  moreMs: number,
  usefulBytes: number,
): void {
  // `client.run` may give any value.
  if (typeof response?.clone !== 'function' || typeof response.body?.getReader !== 'function') {
    guardLimited(task, response, controller, ms, true);
    return;
  }
  const meter = new Meter(controller, { ms, moreMs, usefulBytes }, guardResponse(task, response, controller, Infinity));
  meter.attach(response, responseKinds, countingResponse);
}

interface LeastSpeed {
  ms: number;
  moreMs: number;
  usefulBytes: number;
}

class Meter implements BodyLimit {
  readonly option = 'bodyTimeoutMs';
  readonly #controller: AbortController;
  readonly #speed: LeastSpeed;
  readonly #signalGuard: Guard | undefined;
  /** A transport may be another client. This is then that one's meter, and passes on what it sees. */
  #outer: Meter | undefined;
  #timed: { guard: Guard | undefined; stream: Stream } | undefined;
  #bytes = 0;
  /** The reads that wait for the network. `undefined` unless a reader that counts has the stream. */
  #waiting: number | undefined;

  constructor(controller: AbortController, speed: LeastSpeed, signalGuard: Guard | undefined) {
    this.#controller = controller;
    this.#speed = speed;
    this.#signalGuard = signalGuard;
  }

  /** Starts the time, unless it is running. */
  watch(stream: Stream): void {
    this.#timed ??= {
      stream,
      guard: guardResponse(NO_SIGNALS, { body: stream }, this.#controller, this.#speed.ms, this),
    };
    this.#outer?.watch(stream);
  }

  moreMs(): number {
    const hasGrown = this.#bytes >= this.#speed.usefulBytes;
    this.#bytes = 0;
    if (hasGrown) return this.#speed.moreMs;
    if (this.#waiting === undefined ? this.#timed?.stream.locked : this.#waiting > 0) return 0;
    this.#timed = undefined;
    return Infinity;
  }

  /** `reads` is 1 as a read begins, and -1 as it ends. */
  count(chunk: ArrayBufferView | undefined, reads?: number): void {
    this.#bytes += chunk?.byteLength ?? 0;
    this.#waiting = reads && (this.#waiting ?? 0) + reads;
    this.#outer?.count(chunk, reads);
  }

  counting(stream: Stream, read: Read): Read {
    return async (...parts) => {
      this.watch(stream);
      this.count(undefined, 1);
      const result = await read(...parts);
      this.count(result.value, -1);
      return result;
    };
  }

  end(): void {
    this.#timed?.guard?.end();
    this.#timed = undefined;
    this.#signalGuard?.end();
    this.#outer?.end();
  }

  attach(target: object, kinds: WeakMap<object, object>, extend: (native: never) => object): void {
    let inner = (target as Partial<Metered<object>>)[METER];
    if (inner) {
      while (inner.#outer) inner = inner.#outer;
      if (inner !== this) inner.#outer = this;
      return;
    }
    if (!Reflect.defineProperty(target, METER, { value: this })) return;
    const native: object = Object.getPrototypeOf(target);
    if (!kinds.has(native)) kinds.set(native, Object.setPrototypeOf(extend(native as never), native));
    Object.setPrototypeOf(target, kinds.get(native) ?? native);
  }
}

/** The counting prototype for each of the runtime's. */
const [responseKinds, streamKinds] = [new WeakMap<object, object>(), new WeakMap<object, object>()];

function countingResponse(native: Response): ThisType<Metered<Response>> {
  const nativeBody = (response: Response): Stream => Reflect.get(native, 'body', response) as Stream;

  async function chunksOf(response: Metered<Response>): Promise<Uint8Array[]> {
    // The runtime has its own words for a body that was read before.
    if (response.bodyUsed) await native.arrayBuffer.call(response);
    const [stream, chunks] = [nativeBody(response), [] as Uint8Array[]];
    const reader = stream.getReader();
    response[METER].watch(stream);
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      chunks.push(read.value);
      response[METER].count(read.value);
    }
    response[METER].end();
    return chunks;
  }

  const whole = (response: Metered<Response>): Promise<Uint8Array<ArrayBuffer>> => chunksOf(response).then(joinChunks);

  const copy = async (response: Metered<Response>): Promise<Response> =>
    new Response(await whole(response), { headers: response.headers });

  return {
    get body(): Stream {
      const stream = nativeBody(this);
      if (!(METER in stream)) this[METER].attach(stream, streamKinds, countingStream);
      // The runtime's own code may read the stream without a sign.
      this[METER].watch(stream);
      return stream;
    },
    clone(): Response {
      const copy = native.clone.call(this);
      this[METER].attach(copy, responseKinds, countingResponse);
      return copy;
    },
    bytes(): Promise<Uint8Array> {
      return whole(this);
    },
    async arrayBuffer(): Promise<ArrayBuffer> {
      return (await whole(this)).buffer;
    },
    async text(): Promise<string> {
      return decodeUtf8(viewOf(await chunksOf(this)));
    },
    async json(): Promise<unknown> {
      return JSON.parse(decodeUtf8(viewOf(await chunksOf(this))));
    },
    async blob(): Promise<Blob> {
      return (await copy(this)).blob();
    },
    async formData(): Promise<FormData> {
      return (await copy(this)).formData();
    },
  };
}

function countingStream(native: Stream): ThisType<Metered<Stream>> {
  function counted(stream: Metered<Stream>): Stream {
    const transform = (chunk: Uint8Array, output: TransformStreamDefaultController<Uint8Array>): void => {
      stream[METER].count(chunk);
      output.enqueue(chunk);
    };
    stream[METER].watch(stream);
    return native.pipeThrough.call(stream, new TransformStream({ transform })) as Stream;
  }

  function values(this: Metered<Stream>, ...options: []): AsyncIterator<Uint8Array> {
    const chunks = native[Symbol.asyncIterator].apply(this, options);
    return Object.defineProperty(chunks, 'next', {
      value: this[METER].counting(this, chunks.next.bind(chunks) as Read),
    });
  }

  return {
    ...(Symbol.asyncIterator in native && { values, [Symbol.asyncIterator]: values }),
    getReader(...options: []): unknown {
      const reader = native.getReader.apply(this, options);
      return Object.defineProperty(reader, 'read', {
        value: this[METER].counting(this, reader.read.bind(reader) as Read),
      });
    },
    tee(): unknown {
      return counted(this).tee();
    },
    pipeThrough(...parts: Parameters<Stream['pipeThrough']>): unknown {
      return counted(this).pipeThrough(...parts);
    },
    async pipeTo(...parts: Parameters<Stream['pipeTo']>): Promise<void> {
      return counted(this).pipeTo(...parts);
    },
  };
}
