import type * as Api from './types/testing.d.ts';

export const virtualClock: typeof Api.virtualClock = () => {
  let time = Date.now();
  const sleeps: number[] = [];
  const clock = {
    now: (): number => time,
    sleep: async (ms: number): Promise<void> => {
      sleeps.push(ms);
      time += ms;
    },
  };
  return Object.defineProperty(clock, 'sleeps', { value: sleeps }) as Api.VirtualClock;
};

export const scripted: typeof Api.scripted = (steps) => {
  if (!Array.isArray(steps) || steps.length === 0) throw new TypeError('steps must be an array of at least one step');
  const calls: Api.ScriptedCall[] = [];

  async function play(input?: AbortSignal | Request | URL | string, init?: RequestInit): Promise<Response> {
    const step: unknown = steps[Math.min(calls.length, steps.length - 1)];
    const call = describe(input, init);
    calls.push(call);
    call.signal?.throwIfAborted();
    if (typeof step === 'number') return new Response(null, { status: step });
    if (!isReply(step)) throw step;
    if (step.delayMs) await delay(step.delayMs, call.signal);
    return new Response(step.body ?? null, { status: step.status ?? 200, headers: step.headers ?? {} });
  }

  return Object.assign(play, { calls });
};

/** Not `instanceof Error`: test runners make errors in other realms. */
function isReply(step: unknown): step is Api.ScriptedReply {
  return typeof step === 'object' && step !== null && !('message' in step);
}

function describe(input: AbortSignal | Request | URL | string | undefined, init: RequestInit = {}): Api.ScriptedCall {
  if (input === undefined || (typeof input === 'object' && 'aborted' in input)) {
    return { url: null, method: null, headers: new Headers(), body: null, signal: input ?? null };
  }
  const request = input instanceof Request ? input : undefined;
  return {
    url: request?.url ?? String(input),
    method: init.method ?? request?.method ?? 'GET',
    headers: new Headers(init.headers ?? request?.headers),
    body: init.body ?? request?.body ?? null,
    signal: init.signal ?? request?.signal ?? null,
  };
}

function delay(ms: number, signal: AbortSignal | null): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener('abort', abort);
      resolve();
    }, ms);
    signal?.addEventListener('abort', abort, { once: true });
  });
}
