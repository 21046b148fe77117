// -C -: a download goes on after its process has died, and never joins two versions.

import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { describe, test } from 'node:test';
import { serve } from '../support/server.js';
import { command, forbear, quickly, start, until, workspace } from './command.js';

const [OLD, NEW] = [0, 1].map(() => randomBytes(2000).toString('hex'));
const KEPT = 1000;
const SETTLED = { 'last-modified': 'Mon, 01 Jan 2024 00:00:00 GMT' };

const notesIn = (stderr) => stderr.match(/continue after .*|starting afresh|downloading the file again/g) ?? [];
const whole = (text, headers) => [200, headers, text];
const part = (text, from, headers) => [
  206,
  { ...headers, 'content-range': `bytes ${from}-3999/4000` },
  text.slice(from),
];

/** The first answer's headers, the answer to a range, the Range of each later request, and the file in the end. */
const CASES = {
  'the same version': [{ etag: '"1"' }, part(OLD, KEPT, { etag: '"1"' }), ['bytes=1000-'], OLD],
  'the same date': [SETTLED, part(OLD, KEPT, SETTLED), ['bytes=1000-'], OLD],
  'a part without its date': [SETTLED, part(OLD, KEPT, {}), ['bytes=1000-'], OLD],
  'a part without a size': [
    { etag: '"1"' },
    [206, { etag: '"1"', 'content-range': 'bytes 1000-3999/*' }, OLD.slice(KEPT)],
    ['bytes=1000-'],
    OLD,
  ],
  'the rest as a 200': [
    { etag: '"1"' },
    whole(OLD.slice(KEPT), { etag: '"1"', 'content-length': 3000 }),
    ['bytes=1000-'],
    OLD,
  ],
  'a 200 that may be either': [
    { etag: '"1"' },
    whole(OLD.slice(KEPT), { etag: '"1"' }),
    ['bytes=1000-', undefined],
    NEW,
  ],
  'a 200': [{ etag: '"1"' }, whole(NEW, { etag: '"2"' }), ['bytes=1000-'], NEW],
  'a 416': [{ etag: '"1"' }, [416, {}, ''], ['bytes=1000-', undefined], NEW],
  'a part of another version': [{ etag: '"1"' }, part(NEW, KEPT, { etag: '"2"' }), ['bytes=1000-', undefined], NEW],
  'the wrong part': [{ etag: '"1"' }, part(OLD, 500, { etag: '"1"' }), ['bytes=1000-', undefined], NEW],
  'a weak validator': [{ etag: 'W/"1"' }, undefined, [undefined], NEW],
};

describe('-C -', { concurrency: 3 }, () => {
  for (const [name, [headers, ranged, ranges, expected]] of Object.entries(CASES)) {
    test(`after SIGKILL, with ${name}`, async (t) => {
      const { url, requests } = await serve(t, (request, response, index) => {
        if (index === 0)
          return response.writeHead(200, { ...headers, 'content-length': 4000 }).write(OLD.slice(0, KEPT));
        const [status, own, body] = request.headers.range ? ranged : whole(NEW, { etag: '"2"' });
        response.writeHead(status, own).end(body);
      });
      const { cwd, path, run, read } = workspace(t);
      const { child, done } = start([...command, '-o', 'out', url], { cwd });
      await until(() =>
        readdirSync(cwd).some((name) => name.endsWith('.partial') && statSync(path(name)).size === KEPT),
      );
      child.kill('SIGKILL');
      await done;
      const { code, stderr } = await run(['-C', '-', '-o', 'out', url]);
      assert.equal(code, 0);
      const expectedNotes = ranged ? [expected === OLD ? 'continue after 1000 B' : 'starting afresh'] : [];
      assert.deepEqual(notesIn(stderr), expectedNotes);
      assert.deepEqual(
        requests.slice(1).map(({ headers }) => headers.range),
        ranges,
      );
      assert.equal(requests[1].headers['if-range'], ranged && Object.values(headers)[0]);
      assert.ok(read('out') === expected);
      // Bytes with no validator have a random name, which no later run knows.
      if (ranged) assert.deepEqual(readdirSync(cwd), ['out']);
    });
  }

  test('the stored files of version 1 are continued, through parts that are shorter than asked', async (t) => {
    const digest = (text) => createHash('sha256').update(text).digest('hex').slice(0, 24);
    for (const headers of [{ etag: '"1"' }, SETTLED]) {
      const server = await serve(t, ({ headers: { range } }, response) => {
        const from = Number(/\d+/.exec(range));
        response.writeHead(206, { ...headers, 'content-range': `bytes ${from}-${from + 999}/4000` });
        response.end(OLD.slice(from, from + 1000));
      });
      const [url, name] = [`${server.url}/file?id=1`, `.forbear-${digest('out')}.partial`];
      const [validator] = Object.values(headers);
      const record = { format: 'forbear-partial-1', url: digest(url), path: digest('/file'), validator, size: 4000 };
      const { run, read } = workspace(t, { [name]: OLD.slice(0, KEPT), [`${name}.json`]: JSON.stringify(record) });
      assert.equal((await run(['--retry', '0', '-C', '-', '-o', 'out', url])).code, 0);
      assert.deepEqual([read('out') === OLD, server.requests.length], [true, 3]);
    }
  });

  test('a redirect to another query starts afresh, unless a strong ETag vouches for it', async (t) => {
    for (const [validator, expected] of [
      [SETTLED, NEW],
      [{ etag: '"1"' }, OLD],
    ]) {
      const { url } = await serve(t, ({ url: path, headers, socket }, response, index) => {
        if (path === '/') return response.writeHead(302, { location: `/get?v=${Math.sign(index)}` }).end();
        const [status, own, body] = headers.range
          ? part(expected, KEPT, validator)
          : whole(index > 1 ? NEW : OLD, validator);
        response.writeHead(status, { ...own, 'content-length': body.length });
        return index > 1 ? response.end(body) : response.write(body.slice(0, KEPT), () => socket.end());
      });
      const { run, read } = workspace(t);
      for (const code of [18, 0])
        assert.equal((await run(['--retry', '0', '-L', '-C', '-', '-o', 'out', url])).code, code);
      assert.ok(read('out') === expected);
    }
  });

  test('a file that is not modified is not said to be downloaded again', async (t) => {
    const { url } = await serve(t, (_request, response) => response.writeHead(304).end());
    const { run, read } = workspace(t, { out: 'earlier' });
    const { code, stderr } = await run(['-C', '-', '-H', 'If-None-Match: "1"', '-o', 'out', url]);
    assert.deepEqual([code, notesIn(stderr), read('out')], [0, [], 'earlier']);
  });

  test('each run that fails keeps its bytes for the next, and the old file stays until the end', async (t) => {
    const { url } = await serve(t, ({ headers, socket }, response) => {
      const from = Number(/\d+/.exec(headers.range)?.[0] ?? 0);
      const [status, own, body] = from ? part(OLD, from, { etag: '"1"' }) : whole(OLD, { etag: '"1"' });
      response
        .writeHead(status, { ...own, 'content-length': body.length })
        .write(body.slice(0, 1500), () => socket.end());
    });
    const { run, read } = workspace(t, { out: 'earlier' });
    const seen = [];
    for (let runs = 0; runs < 3; runs++) {
      const { code, stderr } = await run(['--retry', '0', '-C', '-', '-o', 'out', url]);
      seen.push([code, /(\S+ KiB) of out is kept/.exec(stderr)?.[1], read('out'), ...notesIn(stderr)]);
    }
    assert.deepEqual(seen, [
      [18, '1.5 KiB', 'earlier', 'downloading the file again'],
      [18, '2.9 KiB', 'earlier', 'continue after 1.5 KiB'],
      [0, undefined, OLD, 'continue after 2.9 KiB'],
    ]);
  });
});

describe('a download that breaks off', () => {
  const dropping = (later) => (request, response, index) => {
    if (index > 0) return response.writeHead(...later(request).slice(0, 2)).end(later(request)[2]);
    response.writeHead(200, { etag: '"1"', 'content-length': 4000 });
    response.write(OLD.slice(0, KEPT), () => setTimeout(() => request.socket.end(), 50));
  };

  test('goes on in the same run, and -w describes the whole', async (t) => {
    const { url } = await serve(
      t,
      dropping(() => part(OLD, KEPT, { etag: '"1"' })),
    );
    const { code, stdout, stderr } = await forbear([url, ...quickly, '-w', ' %{http_code} %{size_download}']);
    assert.deepEqual([code, stdout, notesIn(stderr)], [0, `${OLD} 200 4000`, ['continue after 1000 B']]);
  });

  test('says so when it starts afresh', async (t) => {
    const { url } = await serve(
      t,
      dropping(() => whole(NEW, { etag: '"2"' })),
    );
    const { code, stdout, stderr } = await forbear([url, ...quickly]);
    assert.deepEqual([code, stdout, notesIn(stderr)], [0, NEW, ['starting afresh']]);
  });

  test('is not replaced by an answer that is no part of it', async (t) => {
    for (const [status, expected] of [
      [204, 18],
      [302, 18],
      [404, 22],
    ]) {
      const { url } = await serve(
        t,
        dropping(() => [status, {}, 'another answer']),
      );
      const { code, stdout } = await forbear([url, ...quickly]);
      assert.deepEqual([code, stdout], [expected, ''], String(status));
    }
  });

  test('outlasts a restart of its server', async (t) => {
    const handle = dropping(() => part(OLD, KEPT, { etag: '"1"' }));
    let served = 0;
    const server = createServer((request, response) => {
      if (served === 0) server.close();
      handle(request, response, served++);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close());
    const { port } = server.address();
    const { child, done } = start([...command, `http://127.0.0.1:${port}`, '--retry-delay', '0.3']);
    let said = '';
    child.stderr.on('data', (text) => {
      said += text;
    });
    await until(() => said.includes('on attempt 2'));
    server.listen(port, '127.0.0.1');
    const { code, stdout } = await done;
    assert.deepEqual([code, stdout], [0, OLD]);
  });
});
