import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { createClient, RetryError, retryGet } from 'forbear';
import { scripted, virtualClock } from 'forbear/testing';
import { vectors } from '../support/vectors.js';
import { failureOf, recorder } from '../support/virtual.js';

const { cases } = vectors('fetch-errors');

function rebuild(shape) {
  if (shape.primitive) return shape.value;
  const error = Object.assign(new Error(shape.message), { name: shape.name }, shape.props);
  if (shape.code !== undefined) error.code = shape.code;
  if (shape.cause) error.cause = rebuild(shape.cause);
  return error;
}

// For each fault, its category and whether it is retried, in a runtime that tells it apart.
const NETWORK = ['network', true];
const MALFORMED = ['bad-request', false];
const EXPECTED = {
  refused: NETWORK,
  reset_before_headers: NETWORK,
  fin_before_headers: NETWORK,
  closed_mid_body: NETWORK,
  closed_mid_chunked_body: NETWORK,
  reset_mid_body: NETWORK,
  garbage: NETWORK,
  self_signed: ['tls', false],
  tls_to_plain: ['tls', false],
  redirect_loop: MALFORMED,
  redirect_error_mode: MALFORMED,
  malformed_url: MALFORMED,
  unsupported_scheme: MALFORMED,
  invalid_header_value: MALFORMED,
  url_credentials: MALFORMED,
  url_credentials_refused: MALFORMED,
  timeout_before_headers: ['timeout', false],
  timeout_mid_body: ['timeout', false],
  abort_default: [null, false],
  abort_default_mid_body: [null, false],
  // Thrown without our signal having aborted, a custom reason is an error like any other.
  abort_custom_error: ['unknown', true],
  abort_custom_string: ['unknown', true],
  abort_custom_mid_body: ['unknown', true],
  bad_gzip: ['content', true],
  direct_407: ['proxy-auth', false],
  proxy_407_https_global_fetch: ['proxy-auth', false],
  proxy_502_https_global_fetch: NETWORK,
  proxy_503_https_global_fetch: NETWORK,
  proxy_refused_https_global_fetch: NETWORK,
};

function expected({ fault, runtime, error }) {
  if (error.message === 'Failed to fetch') return NETWORK;
  if (error.message?.startsWith('internal error')) return ['unknown', true];
  // These runtimes accept the credentials, and then find the port closed.
  if (fault === 'url_credentials_refused' && /deno|bun|workerd/.test(runtime)) return NETWORK;
  return EXPECTED[fault];
}

test('every recorded error has its category and verdict, and is rethrown unchanged', async () => {
  for (const recorded of cases) {
    const [error, log, name] = [rebuild(recorded.error), recorder(), `${recorded.fault} in ${recorded.runtime}`];
    const thrown = await failureOf(retryGet(() => Promise.reject(error), { ...virtualClock(), onEvent: log.onEvent }));
    const [category, retried] = expected(recorded);
    assert.equal(thrown, error, name);
    assert.deepEqual([log.outcome().category, log.outcome().attempts], [category, retried ? 4 : 1], name);
  }
});

test('no secret in a recorded error reaches an event, an outcome or a RetryError', async () => {
  for (const recorded of cases) {
    const log = recorder();
    const fetch = () => Promise.reject(rebuild(recorded.error));
    const client = createClient({ fetch, attempts: 2, backoff: { baseMs: 0 }, onEvent: log.onEvent });
    const errors = [
      await failureOf(retryGet(fetch, { maxWaitMs: 0, random: () => 0.5, onEvent: log.onEvent })),
      await failureOf(
        client.fetch('http://user:PSECRET@a.test/?token=QSECRET#QSECRET', { headers: { authorization: 'HSECRET' } }),
      ),
    ];
    // The reason of an abort is the caller's own error, and passes unchanged.
    assert.ok(
      errors[1] instanceof RetryError || errors[1].name === 'AbortError' || recorded.fault.startsWith('abort_custom'),
    );
    const ours = errors.filter((error) => error instanceof RetryError);
    assert.doesNotMatch(inspect([log.events, ours], { depth: null, showHidden: true }), /SECRET/, recorded.fault);
  }
});

test('each status has its category', async () => {
  const categories = {
    400: 'bad-request',
    401: 'auth',
    403: 'forbidden',
    404: 'not-found',
    407: 'proxy-auth',
    408: 'timeout',
    410: 'not-found',
    429: 'rate-limited',
    501: 'server',
    503: 'server',
    304: null,
  };
  for (const [status, category] of Object.entries(categories)) {
    const log = recorder();
    await retryGet(scripted([Number(status)]), { attempts: 1, returnLastResponse: true, onEvent: log.onEvent });
    assert.equal(log.outcome().category, category, status);
  }
});

test('a challenge page ends the call', async () => {
  const log = recorder();
  const response = await retryGet(scripted([{ status: 503, headers: { 'cf-mitigated': 'challenge' } }]), log);
  assert.equal(response.status, 503);
  assert.deepEqual(
    [log.outcome().reason, log.outcome().category, log.outcome().attempts],
    ['not-retryable', 'challenge', 1],
  );
});

test('a RetryError from a nested call is not retried, and its outcome carries over', async () => {
  const [inner, log, clock] = [
    scripted([{ status: 429, headers: { 'retry-after': '60' } }]),
    recorder(),
    virtualClock(),
  ];
  const options = { ...clock, shouldRetry: () => true, onEvent: log.onEvent };
  const error = await failureOf(retryGet(() => retryGet(inner, clock), options));
  assert.equal(inner.calls.length, 1);
  assert.deepEqual(log.outcome(), error.outcome);
});

test('whatever an adapter throws is retried and comes back unchanged', async () => {
  const cyclic = new Error('cyclic');
  cyclic.cause = cyclic;
  const hostile = new Proxy({}, { get: () => assert.fail('getter') });
  for (const thrown of [null, undefined, 0, 'text', Symbol('odd'), cyclic, hostile]) {
    let calls = 0;
    const adapter = () => {
      calls++;
      throw thrown;
    };
    const [result] = await Promise.allSettled([retryGet(adapter, virtualClock())]);
    assert.ok(result.status === 'rejected' && result.reason === thrown);
    assert.equal(calls, 4);
  }
});

test('a value with no status is a TypeError that says so', async () => {
  for (const value of [undefined, null, 'body', {}, { status: 'ok' }]) {
    await assert.rejects(
      retryGet(async () => value),
      { name: 'TypeError', message: /no status/ },
    );
  }
});
