import assert from 'node:assert/strict';
import { test } from 'node:test';
import { RetryError, retryGet } from 'forbear';
import { vectors } from '../support/vectors.js';

const { startsAt, cases } = vectors('contract');

test('every trace of the base contract is reproduced', async () => {
  for (const [index, { options, randoms, steps, expect }] of cases.entries()) {
    let time = startsAt;
    const [trace, played, draws] = [[], [], [...randoms]];
    const fetchOnce = async () => {
      const step = steps[played.length];
      trace.push('call');
      time += step.takesMs;
      if (step.throws) {
        played.push(Object.assign(new Error('scripted'), { name: step.throws }));
        throw played.at(-1);
      }
      const body = new ReadableStream({ cancel: () => void trace.push('cancel') });
      played.push(
        new Response(body, { status: step.status, headers: step.retryAfter && { 'retry-after': step.retryAfter } }),
      );
      return played.at(-1);
    };
    const sleep = async (ms) => {
      trace.push(`sleep ${ms}`);
      time += ms;
    };
    const [result] = await Promise.allSettled([
      retryGet(fetchOnce, { ...options, now: () => time, sleep, random: () => draws.shift() }),
    ]);

    const name = `case ${index}`;
    assert.deepEqual(trace, expect.trace, name);
    if ('returnsStep' in expect) assert.equal(result.value, played[expect.returnsStep], name);
    else if ('rethrowsStep' in expect) assert.equal(result.reason, played[expect.rethrowsStep], name);
    else {
      assert.ok(result.reason instanceof RetryError, name);
      assert.equal(result.reason.message, expect.throwsMessage, name);
    }
  }
});

test('after a failure the body is cancelled, then a number is drawn even if unused, then the wait begins', async () => {
  const trace = [];
  const response = {
    status: 429,
    headers: { get: (name) => (name === 'retry-after' ? '1' : null) },
    body: { cancel: () => trace.push('cancel') },
  };
  const options = { attempts: 2, random: () => trace.push('random') * 0, sleep: (ms) => trace.push(ms) };
  await assert.rejects(
    retryGet(() => response, options),
    { message: 'attempt limit reached' },
  );
  assert.deepEqual(trace, ['cancel', 'random', 1000, 'cancel']);
});
