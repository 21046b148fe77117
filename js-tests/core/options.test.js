import assert from 'node:assert/strict';
import { test } from 'node:test';
import { retryGet } from 'forbear';
import { scripted, virtualClock } from 'forbear/testing';
import { runScript } from '../support/programs.js';
import { failureOf, recorder } from '../support/virtual.js';

const half = () => 0.5;

test('a bad option is named before any request', async () => {
  const bad = [
    ['attempts', -1, RangeError],
    ['attempts', 1.5, RangeError],
    ['attempts', '4', TypeError],
    ['attempts', null, TypeError],
    ['budgetMs', Number.NaN, RangeError],
    ['budgetMs', 5n, TypeError],
    ['attemptTimeoutMs', 0, RangeError],
    ['bodyTimeoutMs', -1, RangeError],
    ['maxWaitMs', -1, RangeError],
    ['signal', {}, TypeError],
    ['backoff', 5, TypeError],
    ['backoff', { baseMs: -1 }, RangeError],
    ['backoff', { jitter: 'some' }, RangeError],
    ['retryStatuses', 503, TypeError],
    ['retryStatuses', [42], RangeError],
    ['retryStatuses', ['503'], TypeError],
    ['shouldRetry', true, TypeError],
    ['requestsPerAttempt', 0, RangeError],
    ['returnLastResponse', 1, TypeError],
    ['onEvent', 'log', TypeError],
    ['id', 7, TypeError],
    ['now', 0, TypeError],
    ['now', () => Number.NaN, TypeError],
    ['sleep', 0, TypeError],
    ['random', 0.5, TypeError],
  ];
  const adapter = scripted([200]);
  for (const [name, value, kind] of bad) {
    await assert.rejects(retryGet(adapter, { [name]: value }), { name: kind.name, message: new RegExp(`^${name}`) });
  }
  await assert.rejects(retryGet('http://a.test'), { name: 'TypeError', message: /fetchOnce/ });
  await assert.rejects(retryGet(adapter, 3), { name: 'TypeError', message: /options/ });
  assert.equal(adapter.calls.length, 0);
});

test('undefined means the default, and unknown keys are ignored', async () => {
  const clock = virtualClock();
  const options = { ...clock, random: half, attempts: undefined, backoff: { capMs: undefined, other: 1 }, retries: 9 };
  await assert.rejects(retryGet(scripted([503]), options), { reason: 'attempt-limit' });
  assert.deepEqual(clock.sleeps, [125, 250, 500]);
});

test('backoff and retryStatuses replace their defaults', async () => {
  const clock = virtualClock();
  const options = { ...clock, backoff: { baseMs: 100, capMs: 300, jitter: 'none' }, retryStatuses: [202, 404] };
  assert.equal((await retryGet(scripted([404, 202, 404, 503]), options)).status, 503);
  assert.deepEqual(clock.sleeps, [100, 200, 300]);
});

test('events tell of each retry and then of the outcome', async () => {
  const [clock, log] = [virtualClock(), recorder()];
  await retryGet(scripted([new TypeError('fetch failed'), 429, 200]), {
    ...clock,
    random: half,
    id: 'part-7',
    onEvent: log.onEvent,
  });
  assert.deepEqual(log.events, [
    { type: 'retry', id: 'part-7', url: null, attempt: 1, status: null, category: 'network', waitMs: 125 },
    { type: 'retry', id: 'part-7', url: null, attempt: 2, status: 429, category: 'rate-limited', waitMs: 250 },
    {
      type: 'done',
      outcome: {
        id: 'part-7',
        method: null,
        url: null,
        reason: 'ok',
        category: null,
        status: 200,
        attempts: 3,
        elapsedMs: 375,
        waitedMs: 375,
        nextEligibleAt: null,
      },
    },
  ]);
});

test('nextEligibleAt is set exactly when a later try could help', async () => {
  const paused = { status: 503, headers: { 'retry-after': '5' } };
  for (const [step, options, reason, inMs] of [
    [paused, { maxWaitMs: 4999 }, 'deferred', 5000],
    [paused, { budgetMs: 5000 }, 'deferred', 5000],
    [paused, { attempts: 1 }, 'attempt-limit', 5000],
    [503, { attempts: 1 }, 'attempt-limit', 0],
    [200, { budgetMs: -1 }, 'budget-exhausted', 0],
    [404, {}, 'not-retryable', null],
    [200, { signal: AbortSignal.abort() }, 'aborted', null],
  ]) {
    const [clock, log] = [virtualClock(), recorder()];
    await Promise.allSettled([retryGet(scripted([step]), { ...clock, ...options, onEvent: log.onEvent })]);
    assert.deepEqual(
      [log.outcome().reason, log.outcome().nextEligibleAt],
      [reason, inMs === null ? null : clock.now() + inMs],
    );
  }
});

test('a wait of exactly maxWaitMs is made', async () => {
  const clock = virtualClock();
  await retryGet(scripted([{ status: 503, headers: { 'retry-after': '5' } }, 200]), { ...clock, maxWaitMs: 5000 });
  assert.deepEqual(clock.sleeps, [5000]);
});

test('shouldRetry overrides the classification of failures, but no limit and no abort', async () => {
  const seen = [];
  const shouldRetry = async ({ response, error, attempt, category }) => {
    seen.push([response?.status, error?.message, attempt, category]);
    return { 404: true, 503: false }[response?.status];
  };
  const response = await retryGet(scripted([404, new Error('odd'), { status: 503, body: 'kept' }]), {
    ...virtualClock(),
    shouldRetry,
  });
  assert.equal(await response.text(), 'kept');
  assert.deepEqual(seen, [
    [404, undefined, 1, 'not-found'],
    [undefined, 'odd', 2, 'unknown'],
    [503, undefined, 3, 'server'],
  ]);

  const always = { ...virtualClock(), shouldRetry: () => true };
  await assert.rejects(retryGet(scripted([404]), always), { reason: 'attempt-limit' });
  const aborting = scripted([new DOMException('stop', 'AbortError'), 200]);
  await assert.rejects(retryGet(aborting, always), { name: 'AbortError' });
  assert.equal((await retryGet(scripted([200]), always)).status, 200);
});

test("an error from one of the caller's functions passes unchanged, and the body is released", async () => {
  for (const hook of ['shouldRetry', 'requestsPerAttempt', 'random', 'sleep']) {
    const [error, cancelled] = [new Error(hook), []];
    const fail = () => {
      throw error;
    };
    const response = { status: 503, body: { cancel: () => cancelled.push(hook) } };
    assert.equal(await failureOf(retryGet(() => response, { [hook]: fail, returnLastResponse: true })), error);
    assert.deepEqual(cancelled, [hook]);
  }
});

test('requestsPerAttempt counts against attempts', async () => {
  for (const [requestsPerAttempt, attempts, calls, requests] of [
    [3, 6, 2, 6],
    [3, 8, 2, 6],
    [() => 2, 4, 2, 4],
    [() => Number.NaN, 3, 3, 3],
  ]) {
    const adapter = scripted([503]);
    const { outcome } = await failureOf(retryGet(adapter, { ...virtualClock(), attempts, requestsPerAttempt }));
    assert.deepEqual([adapter.calls.length, outcome.attempts], [calls, requests]);
  }
});

test('returnLastResponse hands over the last temporary response unread', async () => {
  for (const headers of [{}, { 'retry-after': '3600' }]) {
    const response = await retryGet(scripted([{ status: 503, headers, body: 'busy' }]), {
      ...virtualClock(),
      returnLastResponse: true,
    });
    assert.equal(await response.text(), 'busy');
  }
});

test('a hook may call retryGet again', async () => {
  const nested = [];
  const again = () => nested.push(retryGet(scripted([503, 204]), virtualClock()));
  const options = { ...virtualClock(), onEvent: again, shouldRetry: () => nested[again() - 1].then(() => undefined) };
  assert.equal((await retryGet(scripted([503, 200]), options)).status, 200);
  assert.deepEqual(
    (await Promise.all(nested)).map(({ status }) => status),
    [204, 204, 204],
  );
});

test('an onEvent that throws or rejects is reported, and the result stands', async () => {
  const { code, stdout, stderr } = await runScript(`
    import { retryGet } from 'forbear';
    const fail = (message) => { throw new Error(message); };
    for (const onEvent of [() => fail('at once'), async () => fail('later')]) {
      console.log((await retryGet(() => ({ status: 200 }), { onEvent })).status);
    }`);
  assert.deepEqual([code, stdout], [0, '200\n200\n']);
  assert.match(stderr, /Error: at once[\s\S]*Error: later/);
});
