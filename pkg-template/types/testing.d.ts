export interface VirtualClock {
  /** Starts at the real time, and moves only by `sleep`. */
  now: () => number;
  /** Moves the clock and returns at once. */
  sleep: (ms: number) => Promise<void>;
  /** Every wait so far. It is not enumerable, so the clock can be spread into options. */
  readonly sleeps: number[];
}

/**
 * A clock for `retryGet` on which waits take no time.
 * @example
 * const clock = virtualClock();
 * await retryGet(scripted([503, 200]), { ...clock, random: () => 0.5 });
 * clock.sleeps; // [125]
 */
export declare function virtualClock(): VirtualClock;

export interface ScriptedReply {
  /** @default 200 */
  status?: number | undefined;
  headers?: RequestInit['headers'];
  body?: string | Uint8Array<ArrayBuffer> | Blob | ReadableStream<Uint8Array> | null | undefined;
  /** Answer after this long, on `setTimeout`. An abort cuts it short. */
  delayMs?: number | undefined;
}

/** A status, a reply, or an error to throw. */
export type ScriptedStep = number | ScriptedReply | Error;

export interface ScriptedCall {
  /** `null` when called as an adapter. */
  url: string | null;
  /** `null` when called as an adapter. */
  method: string | null;
  headers: Headers;
  body: unknown;
  signal: AbortSignal | null;
}

export interface Scripted {
  (input?: AbortSignal | string | URL | Request, init?: RequestInit): Promise<Response>;
  readonly calls: ScriptedCall[];
}

/** An adapter for `retryGet`, or a client's `fetch`, that plays the steps in order and then repeats the last. */
export declare function scripted(steps: readonly ScriptedStep[]): Scripted;
