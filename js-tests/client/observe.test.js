// What a client tells of its calls: observe, stats, error bodies and OpenTelemetry.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { context, SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { InMemoryMetricExporter, MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { createClient } from 'forbear';
import { telemetry } from 'forbear/otel';
import { all } from '../sites/site.js';
import { recorder, START, transport, virtualTime } from '../support/virtual.js';

const url = 'http://parts.test/bolt?key=SECRET';
const steps = [500, [429, { 'retry-after': 2 }], [200, {}, 'bolt']];

test('observe hears of each attempt, each wait with its cause, and each change of the host', async (t) => {
  const [time, events] = [virtualTime(t), []];
  const { fetch } = transport((_url, index) => steps[index], 10);
  const client = createClient({ fetch, random: () => 0.5, observe: (event) => events.push(event) });
  await time.finish(client.request(url));
  const of = (type, phase) => events.filter((event) => event.type === type && event.phase === phase);
  assert.deepEqual(
    of('attempt', 'end').map(({ attempt, status, durationMs }) => [attempt, status, durationMs]),
    [
      [1, 500, 10],
      [2, 429, 10],
      [3, 200, 10],
    ],
  );
  const [backoff, pause] = of('wait');
  assert.deepEqual(
    [of('attempt', 'start').length, backoff.cause, backoff.ms, pause.cause],
    [3, 'backoff', 125, 'pause'],
  );
  assert.ok(pause.ms >= 2000);
  const { value, why } = of('host').find(({ change }) => change === 'pause');
  assert.deepEqual([value - START, why], [2145, 'wait-hint']);
  assert.doesNotMatch(JSON.stringify(events), /SECRET/);
  const { statuses, bytes, latencyMs } = client.stats().hosts['http://parts.test'];
  assert.deepEqual([statuses, bytes, latencyMs], [{ 200: 1, 429: 1, 500: 1 }, 4, 10]);
});

test('errorBodyBytes keeps the start of the last failure, in the result alone', async (t) => {
  const [time, log, journal] = [virtualTime(t), recorder(), new Map()];
  const { fetch } = transport((each, index) => [each.endsWith('bad') ? 400 : 503, {}, `reason ${index} é…`]);
  const client = createClient({ fetch, onEvent: log.onEvent });
  assert.equal((await time.finish(client.request(url, { errorBodyBytes: 10 }))).errorBody, 'reason 3 ');
  assert.equal((await time.finish(client.request('http://parts.test/bad'))).errorBody, undefined);
  const [result] = await time.finish(all(client.collect(['http://parts.test/bad'], { errorBodyBytes: 99, journal })));
  assert.equal(result.errorBody, 'reason 5 é…');
  assert.doesNotMatch(JSON.stringify([log.events, [...journal], result.outcome]), /reason \d/);
});

test('beforeAttempt sees the URL, the method and a body that is in memory', async () => {
  const seen = [];
  const beforeAttempt = ({ url, method, body }) => seen.push([url, method, body]);
  const client = createClient({ fetch: transport(() => 200, 0).fetch, beforeAttempt });
  await client.fetch(url, { method: 'put', body: 'bolt' });
  await client.fetch(url, { method: 'PUT', body: new Blob(['bolt']).stream() });
  assert.deepEqual(seen, [
    [url, 'PUT', 'bolt'],
    [url, 'PUT', undefined],
  ]);
});

test("the OpenTelemetry SDK gets a span for each call and attempt under the caller's, and metrics", async (t) => {
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  const [spans, metrics] = [new InMemorySpanExporter(), new InMemoryMetricExporter()];
  const traces = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(spans)] });
  const meters = new MeterProvider({ readers: [new PeriodicExportingMetricReader({ exporter: metrics })] });
  t.after(() => meters.shutdown());
  const tracer = traces.getTracer('test');
  const { fetch } = transport((_url, index) => [500, [429, { 'retry-after-ms': 30 }], 200][index], 0);
  const observe = telemetry({ tracer, meter: meters.getMeter('test') });
  const client = createClient({ fetch, observe, backoff: { baseMs: 10, jitter: 'none' } });
  const job = await tracer.startActiveSpan('job', (span) => client.request(url).then(() => span));
  await Promise.all([traces.forceFlush(), meters.forceFlush()]);

  const attempts = spans.getFinishedSpans().filter(({ kind }) => kind === SpanKind.CLIENT);
  const call = spans.getFinishedSpans().at(-1);
  assert.deepEqual(
    attempts.map(({ name, status, attributes }) => [
      name,
      status.code,
      attributes['http.response.status_code'],
      attributes['http.request.resend_count'],
    ]),
    [
      ['GET', SpanStatusCode.ERROR, 500, undefined],
      ['GET', SpanStatusCode.ERROR, 429, 1],
      ['GET', SpanStatusCode.UNSET, 200, 2],
    ],
  );
  assert.ok(attempts.every(({ parentSpanContext }) => parentSpanContext.spanId === call.spanContext().spanId));
  assert.equal(call.parentSpanContext.spanId, job.spanContext().spanId);
  assert.deepEqual([call.attributes['url.full'], call.attributes['forbear.reason']], ['http://parts.test/bolt', 'ok']);
  const causes = call.events.flatMap(({ attributes }) => attributes['forbear.wait.cause'] ?? []);
  assert.deepEqual(causes.slice(0, 2), ['backoff', 'pause']);

  const pointsOf = (name) =>
    metrics.getMetrics()[0].scopeMetrics[0].metrics.find(({ descriptor }) => descriptor.name === name).dataPoints;
  const statuses = pointsOf('http.client.request.duration').map(
    ({ attributes }) => attributes['http.response.status_code'],
  );
  assert.deepEqual(statuses, [500, 429, 200]);
  assert.equal(pointsOf('forbear.call.duration')[0].value.count, 1);
  assert.ok(pointsOf('forbear.wait.duration').length >= 2 && pointsOf('forbear.host.changes').length >= 1);
});

test('each request of a redirect has a span with its own server, and an abort is no error', async () => {
  const spans = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(spans)] }).getTracer('test');
  const stop = new AbortController();
  const steps = [() => [303, { location: 'http://b.test/done?key=SECRET' }], () => 404, () => stop.abort() ?? 200];
  const client = createClient({
    fetch: transport((_url, index) => steps[index](), 0).fetch,
    observe: telemetry({ tracer }),
  });
  await client.request('http://a.test/', { method: 'POST' });
  await assert.rejects(client.request('http://a.test/', { signal: stop.signal }));
  const { UNSET, ERROR } = SpanStatusCode;
  assert.deepEqual(
    spans
      .getFinishedSpans()
      .map(({ name, status, attributes: it }) => [name, it['url.full'], it['http.response.status_code'], status.code]),
    [
      ['POST', 'http://a.test/', 303, UNSET],
      ['GET', 'http://b.test/done', 404, ERROR],
      ['forbear POST', 'http://a.test/', undefined, ERROR],
      ['GET', 'http://a.test/', undefined, UNSET],
      ['forbear GET', 'http://a.test/', undefined, UNSET],
    ],
  );
});
