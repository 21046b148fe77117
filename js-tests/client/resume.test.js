// A body that breaks off continues with Range.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { test } from 'node:test';
import fc from 'fast-check';
import { createClient } from 'forbear';
import { nodeTransport } from 'forbear/node';
import { serve } from '../support/server.js';
import { virtualTime } from '../support/virtual.js';

const url = 'http://files.test/catalog.zip';
const offsetOf = (range) => Number(range?.match(/^bytes=(\d+)-$/)[1] ?? 0);

for (const [name, transport] of Object.entries({ fetch: () => fetch, nodeTransport })) {
  test(`a download that drops more often than it has attempts is sent once, through ${name}`, async (t) => {
    const [file, part] = [randomBytes(1_200_000), 200_000];
    const server = await serve(t, ({ headers, socket }, response) => {
      const from = offsetOf(headers.range);
      const range = from && { 'content-range': `bytes ${from}-${file.length - 1}/${file.length}` };
      response.writeHead(from ? 206 : 200, { etag: '"1"', 'content-length': file.length - from, ...range });
      response.write(file.subarray(from, from + part), () => setTimeout(() => socket.end(), 50));
    });
    let reads = 0;
    const read = async (response) => ++reads && Buffer.from(await response.arrayBuffer());
    const { value, outcome } = await createClient({ fetch: transport(), backoff: { baseMs: 1 } }).request(server.url, {
      read,
    });
    assert.ok(value.equals(file));
    assert.deepEqual([reads, outcome.status], [1, 200]);
    assert.deepEqual(
      server.requests.map(({ headers }) => [offsetOf(headers.range) / part, headers['if-range']]),
      [0, 1, 2, 3, 4, 5].map((index) => [index, index ? '"1"' : undefined]),
    );
  });
}

function breaking(bytes, share) {
  const chunks = [bytes.subarray(0, Math.floor(bytes.length * share))];
  const pull = (stream) => {
    if (chunks.length > 0) stream.enqueue(chunks.pop());
    else if (share < 1) stream.error(new TypeError('terminated'));
    else stream.close();
  };
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

test('a weak validator, none, or an encoding starts afresh', async (t) => {
  const time = virtualTime(t);
  for (const headers of [{}, { etag: 'W/"1"' }, { etag: '"1"', 'content-encoding': 'gzip' }]) {
    const ranges = [];
    const fetch = async (_url, init) =>
      new Response(breaking(new Uint8Array(1000), ranges.push(init.headers.get('range')) / 2), { headers });
    const { value } = await time.finish(createClient({ fetch }).request(url, { read: 'bytes' }));
    assert.deepEqual([value.length, ranges], [1000, [null, null]]);
  }
});

test('whatever a server does with ranges, the result is one exact version or a failure', async (t) => {
  const time = virtualTime(t);
  const versions = [randomBytes(5000), randomBytes(5000), randomBytes(7000)];
  const manners = [
    'honours',
    'ignores',
    'refuses',
    'shifts',
    'stops early',
    'omits its range',
    'ignores If-Range',
    'says 200',
    'says only 200',
    'says 200 and a length',
    'hides the size',
  ];
  const step = fc.record({
    manner: fc.constantFrom(...manners),
    version: fc.constantFrom(0, 0, 0, 1, 2),
    share: fc.integer({ min: 0, max: 1250 }).map((share) => Math.min(1, share / 1000)),
  });
  let resumed = 0;
  const property = fc.asyncProperty(fc.array(step, { maxLength: 8 }), async (steps) => {
    const left = [...steps];
    async function fetch(_url, { headers: asked }) {
      const { manner = 'honours', version = 0, share = 1 } = left.shift() ?? {};
      const [file, etag, from] = [versions[version], `"${version}"`, offsetOf(asked.get('range'))];
      const isSame = asked.get('if-range') === etag || manner === 'ignores If-Range';
      if (!from || !isSame || manner === 'ignores') {
        return new Response(breaking(file, share), { headers: { etag, 'content-length': file.length } });
      }
      if (manner === 'refuses' || from >= file.length) return new Response(null, { status: 416 });
      const [first, end] = [manner === 'shifts' ? from - 1 : from, file.length - Number(manner === 'stops early')];
      const size = manner === 'hides the size' ? '*' : file.length;
      const range = !/omits|only|length/.test(manner) && { 'content-range': `bytes ${first}-${end - 1}/${size}` };
      const headers = { etag, ...range, ...(/length/.test(manner) && { 'content-length': end - first }) };
      resumed++;
      return new Response(breaking(file.subarray(first, end), share), {
        status: /200/.test(manner) ? 200 : 206,
        headers,
      });
    }
    const { ok, value } = await time.finish(createClient({ fetch }).request(url, { read: 'bytes' }));
    assert.ok(ok ? versions.some((file) => file.equals(value)) : steps.length >= 4);
  });
  await fc.assert(property, { seed: 15, numRuns: 900 });
  assert.ok(resumed > 100);
});

/** Serves a version of `files` in parts of `size` bytes, with one ETag for all. `manner` may give a request another answer. */
function inParts(files, size, manner) {
  let requests = 0;
  return async (target, { headers: asked }) => {
    const own = manner(target, requests++);
    if (own instanceof Response) return own;
    const [file, from] = [files[new URL(target).pathname], own === 'ignores' ? 0 : offsetOf(asked.get('range'))];
    const range = from && { 'content-range': `bytes ${from}-${file.length - 1}/${file.length}` };
    const headers = { etag: '"1"', 'content-length': file.length - from, ...range };
    return new Response(breaking(file.subarray(from), size / (file.length - from)), {
      status: from ? 206 : 200,
      headers,
    });
  };
}

test('a redirect that leads elsewhere on the retry starts afresh, though the validators agree', async (t) => {
  const [time, files] = [virtualTime(t), { '/v1': randomBytes(4000), '/v2': randomBytes(4000) }];
  const moved = (index) => new Response(null, { status: 302, headers: { location: index ? '/v2' : '/v1' } });
  const fetch = inParts(files, 2000, (target, index) => target === url && moved(index));
  const { value } = await time.finish(createClient({ fetch }).request(url, { read: 'bytes' }));
  assert.ok(files['/v2'].equals(value));
});

test('a late fresh start costs one attempt, and a server that always ignores ranges uses them up', async (t) => {
  const [time, file] = [virtualTime(t), randomBytes(200_000)];
  for (const [manner, expected] of [
    [(index) => index === 8 && 'ignores', 'ok'],
    [(index) => index === 8 && new Response(null, { status: 204 }), 'ok'],
    [() => 'ignores', 'attempt-limit'],
    [(index) => index % 3 === 0 && 'ignores', 'attempt-limit'],
  ]) {
    const fetch = inParts({ '/catalog.zip': file }, 20_000, (_target, index) => manner(index));
    const { value, outcome } = await time.finish(createClient({ fetch }).request(url, { read: 'bytes' }));
    assert.equal(outcome.reason, expected);
    assert.ok(expected !== 'ok' || file.equals(value));
  }
});
