import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { getEventListeners } from 'node:events';
import { join } from 'node:path';
import { test } from 'node:test';
import { setImmediate as turn } from 'node:timers/promises';
import { createClient, retryGet } from 'forbear';
import { scripted, virtualClock } from 'forbear/testing';
import { runProgram, runScript, testsFolder } from '../support/programs.js';
import { after, failureOf, never, recorder, virtualTime } from '../support/virtual.js';

const DAY = 86_400_000;

test("an abort during a wait rejects at once with the caller's reason, and leaves nothing behind", async (t) => {
  const [time, controller, log] = [virtualTime(t), new AbortController(), recorder()];
  const call = retryGet(scripted([{ status: 429, headers: { 'retry-after': '9' } }]), {
    signal: controller.signal,
    onEvent: log.onEvent,
  });
  setTimeout(() => controller.abort('enough'), 100);
  assert.equal(await time.finish(failureOf(call)), 'enough');
  assert.deepEqual([time.elapsed(), time.timers(), getEventListeners(controller.signal, 'abort').length], [100, 0, 0]);
  assert.deepEqual([log.outcome().reason, log.outcome().waitedMs], ['aborted', 100]);
});

test('an abort reaches an attempt, an injected sleep, a hook and a returned body', async () => {
  const reason = new Error('stop');
  for (const [step, options] of [
    [{ delayMs: 1e6 }, {}],
    [503, { sleep: never }],
    [503, { shouldRetry: never }],
    [{ body: 'x' }, {}],
  ]) {
    const [controller, adapter] = [new AbortController(), scripted([step])];
    const settled = Promise.allSettled([retryGet(adapter, { ...options, signal: controller.signal })]);
    await turn();
    controller.abort(reason);
    const [result] = await settled;
    if (!step.body) assert.equal(result.reason, reason);
    if (step !== 503) assert.equal(adapter.calls[0].signal.reason, reason);
  }
});

test('a wait of 30 days neither fires early nor overflows', async (t) => {
  const [time, adapter] = [
    virtualTime(t),
    scripted([{ status: 503, headers: { 'retry-after': String(30 * 86_400) } }, { body: 'x' }]),
  ];
  const call = retryGet(adapter, { budgetMs: 60 * DAY });
  await time.advance(30 * DAY - 1);
  assert.equal(adapter.calls.length, 1);
  await time.advance(1);
  await call;
  await time.advance(30 * DAY - 1);
  assert.equal(adapter.calls[1].signal.aborted, false);
  await time.advance(1);
  assert.equal(adapter.calls[1].signal.reason.name, 'TimeoutError');
});

test('the deadline holds against an adapter that ignores it, and its late answer is released', async (t) => {
  const [time, cancelled, log] = [virtualTime(t), [], recorder()];
  const late = { status: 200, body: { cancel: () => cancelled.push(time.elapsed()) } };
  for (const settle of [() => late, () => Promise.reject(Object.assign(new Error('late'), { response: late }))]) {
    let signal;
    const adapter = (given) => {
      signal = given;
      return after(500).then(settle);
    };
    const error = await time.finish(failureOf(retryGet(adapter, { budgetMs: 99.5, onEvent: log.onEvent })));
    assert.ok(error.name === 'TimeoutError' && error === signal.reason);
    assert.deepEqual(
      [log.outcome().reason, log.outcome().category, log.outcome().elapsedMs],
      ['budget-exhausted', 'timeout', 100],
    );
    await time.advance(400);
  }
  assert.deepEqual(cancelled, [500, 1000]);
});

test('the deadline holds against a hook that never answers', async (t) => {
  const time = virtualTime(t);
  const error = await time.finish(failureOf(retryGet(scripted([503]), { shouldRetry: never })));
  assert.deepEqual([error.reason, time.elapsed()], ['budget-exhausted', 12_000]);
});

test('attemptTimeoutMs is retried, and ends at the headers', async (t) => {
  const [time, adapter] = [virtualTime(t), scripted([{ delayMs: 5000 }, { body: 'x' }])];
  await time.finish(retryGet(adapter, { attemptTimeoutMs: 300, random: () => 0.5 }));
  assert.equal(time.elapsed(), 425);
  await time.advance(11_574);
  assert.deepEqual(
    adapter.calls.map(({ signal }) => signal.aborted),
    [true, false],
  );
  await time.advance(1);
  assert.equal(adapter.calls[1].signal.aborted, true);
});

test('bodyTimeoutMs replaces the rest of the budget', async (t) => {
  const [time, adapter] = [virtualTime(t), scripted([{ body: 'x' }])];
  const responses = [
    await retryGet(adapter, { bodyTimeoutMs: 20_000 }),
    await retryGet(adapter, { bodyTimeoutMs: Infinity }),
  ];
  await time.advance(19_999);
  assert.equal(adapter.calls[0].signal.aborted, false);
  await time.advance(DAY);
  assert.deepEqual(
    adapter.calls.map(({ signal }) => signal.aborted),
    [true, false],
  );
  assert.equal(await responses[1].text(), 'x');
});

test('a body that will not be released neither fails nor delays the retry', async () => {
  const locked = new Response('x', { status: 503 });
  locked.body.getReader();
  const cloned = new Response(new ReadableStream(), { status: 503 });
  cloned.clone();
  const bodies = [
    undefined,
    'text',
    { cancel: never },
    Object.freeze({ cancel() {} }),
    { cancel: () => Promise.reject(new Error('no')) },
    { cancel: () => assert.fail() },
  ];
  const responses = [locked, cloned, ...bodies.map((body) => ({ status: 503, body })), { status: 200 }];
  assert.equal(
    (await retryGet(() => responses.shift(), { ...virtualClock(), attempts: 9, random: () => 0 })).status,
    200,
  );
});

test('a discarded body that stays locked is aborted at the deadline', async (t) => {
  const [time, signals] = [virtualTime(t), []];
  const adapter = (signal) => {
    const response = new Response('x', { status: 503 });
    if (signals.push(signal) === 1) response.body.getReader();
    return response;
  };
  await time.finish(failureOf(retryGet(adapter, { attempts: 2 })));
  await time.advance(12_000);
  assert.deepEqual(
    signals.map(({ aborted }) => aborted),
    [true, false],
  );
});

test('concurrent calls each keep their own async context', async () => {
  const [storage, seen, controller] = [new AsyncLocalStorage(), [], new AbortController()];
  const call = (tenant) => {
    const note = () => void seen.push([tenant, storage.getStore()]);
    const play = scripted([503, { status: 503, delayMs: 2 }, tenant === 'c' ? { delayMs: 1e6 } : 200]);
    const adapter = (signal) => note() ?? play(signal);
    const random = () => note() ?? 0.01;
    return retryGet(adapter, { onEvent: note, shouldRetry: async () => note(), random, signal: controller.signal });
  };
  const calls = ['a', 'b', 'c'].map((tenant) => storage.run(tenant, call, tenant));
  await Promise.all(calls.slice(0, 2));
  while (seen.length < 29) await after(1);
  storage.run('other', () => controller.abort());
  await failureOf(calls[2]);
  assert.equal(seen.length, 30);
  assert.deepEqual(
    seen.filter(([tenant, store]) => tenant !== store),
    [],
  );
});

test('a script lives through its backoff, and exits when it is done', async () => {
  // Were the hour's deadline to hold the process, it would be killed.
  const { code, stdout } = await runScript(`
    import { retryGet } from 'forbear';
    import { scripted } from 'forbear/testing';
    retryGet(scripted([503, { body: 'unread' }]), { budgetMs: 3_600_000, random: () => 0.9 }).then((r) => console.log(r.status));`);
  assert.deepEqual([code, stdout], [0, '200\n']);
});

test('calls on one signal leave nothing behind once their bodies are dropped', async () => {
  const { stdout, stderr } = await runScript(`
    import { getEventListeners } from 'node:events';
    import { setTimeout as sleep } from 'node:timers/promises';
    import { retryGet } from 'forbear';
    const { signal } = new AbortController();
    for (const bodyTimeoutMs of [undefined, Infinity]) {
      for (let i = 0; i < 2000; i++) await retryGet(() => new Response('x'), { signal, bodyTimeoutMs, budgetMs: 1e7 });
    }
    await retryGet(() => new Response(null), { signal });
    const listeners = () => getEventListeners(signal, 'abort').length;
    const before = listeners();
    for (let i = 0; i < 200 && listeners() > 0; i++) await sleep(10).then(gc);
    console.log(before, listeners());`);
  assert.equal(stdout + stderr, '1 0\n');
});

test("node:test's fake timers drive retryGet and a client", async (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  for (const start of [(fetch) => retryGet(fetch), (fetch) => createClient({ fetch }).fetch('http://a.test/')]) {
    const adapter = scripted([{ status: 429, headers: { 'retry-after': '5' } }, 200]);
    const call = start(adapter);
    const counts = [];
    // A short random wait follows the pause. One of 2 ms or less passes for a real timer that is early, and is set again.
    for (const ms of [0, 4000, 1000, 500, 500]) {
      t.mock.timers.tick(ms);
      await turn();
      counts.push(adapter.calls.length);
    }
    assert.deepEqual([counts[1], counts.at(-1)], [1, 2]);
    assert.equal((await call).status, 200);
  }
});

test("vitest's fake timers drive retryGet and a client", async () => {
  const vitest = join(testsFolder, 'node_modules/vitest/vitest.mjs');
  const { code, stdout, stderr } = await runProgram(process.execPath, [
    vitest,
    'run',
    '--dir',
    'core/vitest',
    '--no-color',
  ]);
  assert.equal(code, 0, stdout + stderr);
  assert.match(stdout, /2 passed/);
});
