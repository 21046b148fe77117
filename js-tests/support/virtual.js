import FakeTimers from '@sinonjs/fake-timers';

export const START = Date.UTC(2026, 0, 15, 12);

/** Puts timers, `Date` and `performance` on a virtual clock for one test. `finish` runs it until a promise settles. */
export function virtualTime(t) {
  const clock = FakeTimers.install({ now: START, toFake: ['setTimeout', 'clearTimeout', 'Date', 'performance'] });
  t.after(() => clock.uninstall());
  return {
    elapsed: () => Date.now() - START,
    timers: () => clock.countTimers(),
    advance: (ms) => clock.tickAsync(ms),
    async finish(promise) {
      let settled = false;
      const settle = () => {
        settled = true;
      };
      promise.then(settle, settle);
      await clock.tickAsync(0);
      for (let idle = 0; !settled; await clock.tickAsync(0)) {
        idle = clock.countTimers() === 0 ? idle + 1 : 0;
        if (idle > 1000 || Date.now() - START > 100 * 86_400_000) throw new Error('the promise never settles');
        await clock.nextAsync();
      }
      return promise;
    },
  };
}

export const never = () => new Promise(() => {});
export const after = (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value));

/** What a promise rejects with. */
export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error('expected a rejection')),
    (error) => error,
  );

/** An `onEvent` that keeps what it hears. */
export function recorder() {
  const events = [];
  return { events, onEvent: (event) => events.push(event), outcome: () => events.at(-1).outcome };
}

/** A transport on the virtual clock: `answer(url, index, init)` gives a status or `[status, headers, body]`. */
export function transport(answer, latencyMs = 5) {
  const sent = [];
  const state = { sent, inFlight: 0, mostInFlight: 0 };
  state.fetch = async (url, init) => {
    const index = sent.push({ url, init, at: Date.now() - START }) - 1;
    state.mostInFlight = Math.max(state.mostInFlight, ++state.inFlight);
    try {
      const [status, headers, body] = [await answer(url, index, init)].flat();
      if (latencyMs) await after(latencyMs);
      return new Response(body ?? null, { status, headers });
    } finally {
      state.inFlight--;
    }
  };
  return state;
}
