// Long answers, and `holdUntil: 'body'`.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient } from 'forbear';
import { textOf } from '../docs/samples.js';
import { after, failureOf, virtualTime } from '../support/virtual.js';

const url = 'http://llm.test/v1/chat';
/** The LLM guide's own options, but for the transport. */
const guide = new Function(
  'nodeTransport',
  `return ${/createClient\((\{.*?\n\})\)/s.exec(textOf('docs/guides/llm-batch.md'))[1]}`,
)(() => {});

/** One small event a second. `onEnd` hears of its end or its cancel. */
function events(seconds, { signal }, onEnd = () => {}) {
  let left = seconds;
  const end = () => {
    if (left >= 0) onEnd();
    left = -1;
  };
  return new ReadableStream({
    async start(stream) {
      signal.addEventListener('abort', () => stream.error(signal.reason, end()));
      while (left > 0 && (await after(1000, true)) && left-- > 0)
        stream.enqueue(new TextEncoder().encode('data: 1\n\n'));
      if (left === 0) stream.close(end());
    },
    cancel: end,
  });
}

test('attemptTimeoutMs raises the default budget, for an answer and for a stream', async (t) => {
  const time = virtualTime(t);
  const options = { repeatable: true, attemptTimeoutMs: 300_000 };
  const post = (fetch, more) => createClient({ ...options, fetch, ...more }).fetch(url, { method: 'POST' });
  const slow = () => after(290_000, new Response('answer'));
  assert.equal(await (await time.finish(post(slow))).text(), 'answer');
  assert.equal((await time.finish(failureOf(post(slow, { budgetMs: 60_000 })))).name, 'TimeoutError');
  const streamed = await time.finish(post(async (_url, init) => new Response(events(2000, init))));
  assert.equal((await time.finish(streamed.text())).length, 2000 * 9);
});

function limitedStreams(holdUntil, more) {
  const state = { open: 0, mostOpen: 0 };
  const fetch = async (_url, init) => {
    state.mostOpen = Math.max(state.mostOpen, ++state.open);
    return new Response(
      events(100, init, () => state.open--),
      { headers: { 'x-part': '7' } },
    );
  };
  return {
    state,
    client: createClient({ fetch, attemptTimeoutMs: 30_000, perHost: { concurrency: 4, holdUntil }, ...more }),
  };
}

test('a permit is held until the body is read, however long that takes', async (t) => {
  const time = virtualTime(t);
  for (const [holdUntil, mostOpen, ms] of [
    ['body', 4, 1_000_000],
    ['headers', 40, 100_000],
  ]) {
    const [{ client, state }, began] = [limitedStreams(holdUntil), time.elapsed()];
    const read = async () => (await (await client.fetch(url)).text()).length;
    assert.deepEqual(await time.finish(Promise.all(Array.from({ length: 40 }, read))), Array(40).fill(900));
    assert.deepEqual([state.mostOpen, time.elapsed() - began], [mostOpen, ms]);
  }
});

test('a cancel, an abort and a timeout each give the permit back', async (t) => {
  const time = virtualTime(t);
  const { client } = limitedStreams('body');
  const inFlight = () => client.stats().hosts['http://llm.test'].inFlight;
  const controller = new AbortController();
  const inits = [{}, { signal: controller.signal }, { retry: { bodyTimeoutMs: 5000 } }];
  const [cancelled, aborted, timed] = await time.finish(Promise.all(inits.map((init) => client.fetch(url, init))));
  assert.deepEqual([inFlight(), cancelled.headers.get('x-part')], [3, '7']);
  await cancelled.body.cancel();
  assert.equal(inFlight(), 2);
  controller.abort();
  assert.deepEqual([inFlight(), (await failureOf(aborted.text())).name], [1, 'AbortError']);
  assert.deepEqual([(await time.finish(failureOf(timed.text()))).name, inFlight()], ['TimeoutError', 0]);
});

test('bodies that nobody reads hold up the others only for their time limit', async (t) => {
  const time = virtualTime(t);
  const { client } = limitedStreams('body');
  const responses = await time.finish(Promise.all(Array.from({ length: 5 }, () => client.fetch(url))));
  assert.ok(time.elapsed() >= 90_000 && time.elapsed() < 95_000, `${time.elapsed()} ms`);
  assert.equal((await time.finish(responses[0].text())).length, 900);
});

/** 2,000 calls, of which a third are streamed and one in 50 takes minutes. */
function batch() {
  let seed = 7;
  function random() {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  }
  return Array.from({ length: 2000 }, () => ({
    seconds: Math.ceil(random() < 0.02 ? 120 + random() * 240 : 1 + random() * 12),
    isStreamed: random() < 1 / 3,
    tokens: Math.ceil(200 + random() * 1800),
  }));
}

const sum = (calls, field) => calls.reduce((total, call) => total + call[field], 0);
/** The end of the last call, if each begins as soon as `startOf` allows. */
const lastEnd = (calls, startOf) => Math.max(...calls.map((call, index) => startOf(call, index) + call.seconds * 1000));

// `admit` gives the status, headers and body of an answer, and `idealMs` is the time of a client that knows the limit.
const providers = {
  'announces tokens'() {
    const limit = 150_000;
    let [left, at] = [limit, Date.now()];
    return {
      idealMs: (calls) =>
        lastEnd(calls, (_, index) => Math.max(0, sum(calls.slice(0, index + 1), 'tokens') / limit - 1) * 60_000),
      admit({ tokens }) {
        [left, at] = [Math.min(limit, left + ((Date.now() - at) * limit) / 60_000), Date.now()];
        const fits = tokens <= left;
        if (fits) left -= tokens;
        const headers = {
          'x-ratelimit-limit-tokens': limit,
          'x-ratelimit-remaining-tokens': Math.floor(left),
          'x-ratelimit-reset-tokens': `${Math.ceil((1 - left / limit) * 60_000)}ms`,
        };
        return [fits ? 200 : 429, headers];
      },
    };
  },
  'states its waits in the body'() {
    let [used, endsAt] = [0, 0];
    return {
      idealMs: (calls) => lastEnd(calls, (_, index) => Math.floor(index / 150) * 60_000),
      admit() {
        if (Date.now() >= endsAt) [used, endsAt] = [0, Date.now() + 60_000];
        if (++used <= 150) return [200];
        const retryDelay = `${Math.ceil((endsAt - Date.now()) / 1000)}s`;
        return [
          429,
          {},
          JSON.stringify({ details: [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay }] }),
        ];
      },
    };
  },
  'limits what is open'() {
    const freeAt = Array(20).fill(0);
    const startOf = ({ seconds }) => {
      freeAt.sort((a, b) => a - b)[0] += seconds * 1000;
      return freeAt[0] - seconds * 1000;
    };
    return { idealMs: (calls) => lastEnd(calls, startOf), admit: (_call, open) => [open < 20 ? 200 : 429] };
  },
};

for (const [name, open] of Object.entries(providers)) {
  test(`the LLM guide's options finish 2,000 mixed calls to a provider that ${name}`, async (t) => {
    const time = virtualTime(t);
    const [provider, calls, state] = [open(), batch(), { open: 0, requests: 0 }];
    async function fetch(_url, init) {
      state.requests++;
      const call = JSON.parse(init.body);
      const [status, headers, body] = provider.admit(call, state.open);
      if (status !== 200) return after(50, new Response(body, { status, headers }));
      state.open++;
      if (call.isStreamed)
        return after(
          300,
          new Response(
            events(call.seconds, init, () => state.open--),
            { headers },
          ),
        );
      await after(call.seconds * 1000);
      state.open--;
      return new Response('answer', { headers });
    }
    const client = createClient({ ...guide, fetch });
    async function complete(call) {
      const response = await client.fetch(url, {
        method: 'POST',
        body: JSON.stringify(call),
        retry: { cost: { tokens: call.tokens } },
      });
      await response.text();
      return response.status;
    }
    const results = await time.finish(Promise.allSettled(calls.map(complete)));
    const ratio = time.elapsed() / provider.idealMs(calls);
    t.diagnostic(`${ratio.toFixed(2)} times the ideal, with ${state.requests} requests`);
    assert.deepEqual(results.filter(({ value }) => value !== 200).slice(0, 3), []);
    assert.ok(ratio <= 1.2, `${ratio} times the ideal`);
  });
}
