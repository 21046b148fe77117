// Text after a gzip stream, and .gz files that are served as an encoding.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';
import { createClient } from 'forbear';
import { saveTo } from 'forbear/node';
import { workspace } from '../cli/command.js';
import { serve } from '../support/server.js';
import { open } from './transport.js';

const TEXT = randomBytes(100_000).toString('hex');
const ARCHIVE = gzipSync(TEXT, { level: 1 });
const ENCODED = { 'content-encoding': 'gzip' };

test('text after a whole stream is ignored, and does not make a cut one whole', async (t) => {
  let chunks;
  const { url } = await serve(t, async (_request, response) => {
    response.writeHead(200, ENCODED);
    for (const chunk of chunks) await new Promise((resolve) => response.write(chunk, () => setTimeout(resolve, 2)));
    response.end();
  });
  const read = async (...parts) => {
    chunks = parts;
    return (await open(t).client.request(url, { retry: { attempts: 1 } })).value;
  };
  for (const stray of ['\n', '\r\n', '<!-- 0.1 s -->\n']) {
    assert.ok((await read(Buffer.concat([ARCHIVE, Buffer.from(stray)]))) === TEXT);
    assert.ok((await read(ARCHIVE.subarray(0, -6), ARCHIVE.subarray(-6), stray, stray)) === TEXT);
    assert.equal(await read(gzipSync('a'), gzipSync('b'), stray), 'ab');
    assert.equal(await read(ARCHIVE.subarray(0, -1), stray), undefined);
  }
});

test('a stream so large that its own last byte is a newline is read whole', async (t) => {
  const size = 10 * 2 ** 24;
  const large = gzipSync(Buffer.alloc(size), { level: 1 });
  const { url } = await serve(t, (_request, response) => response.writeHead(200, ENCODED).end(large));
  let received = 0;
  for await (const chunk of (await open(t).fetch(url)).body) received += chunk.length;
  assert.deepEqual([large.at(-1), received], [10, size]);
});

test('a gzip file that only its connection ends is fetched again if it is cut', async (t) => {
  const { url } = await serve(t, ({ socket }, _response, index) => {
    socket.write('HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n');
    socket.end(ARCHIVE.subarray(0, [0, 50_000][index]));
  });
  const { value, outcome } = await open(t).client.request(url, { read: saveTo(workspace(t).path('a.tar.gz')) });
  assert.deepEqual([ARCHIVE.equals(readFileSync(value)), outcome.attempts], [true, 3]);
});

test('a gzip file is saved as it was served, and any other body is decoded', async (t) => {
  const { url } = await serve(t, ({ url: path }, response) => {
    if (path === '/') return response.writeHead(200, { 'content-type': 'text/html' }).end('<a href=a.tar.gz>');
    if (/robots|sitemap/.test(path)) return response.writeHead(404).end();
    response.writeHead(200, { ...ENCODED, 'content-type': path === '/typed' ? 'application/x-gzip' : 'text/plain' });
    response.end(path === '/twice.tgz' ? gzipSync(ARCHIVE) : ARCHIVE);
  });
  const { path, run } = workspace(t);
  const saved = async (client, page, name) =>
    readFileSync((await client.request(url + page, { read: (it) => saveTo(path(name))(it) })).value);
  const { client } = open(t);
  for (const page of ['/a.tar.gz?v=1', '/typed', '/twice.tgz'])
    assert.ok(ARCHIVE.equals(await saved(client, page, 'out')), page);
  assert.ok(
    String(await saved(client, '/page', 'out')) === TEXT && String(await saved(client, '/a.tar.gz', 'a.tar')) === TEXT,
  );
  assert.ok((await client.request(`${url}/a.tar.gz`)).value === TEXT);
  assert.ok(String(gunzipSync(await saved(createClient(), '/a.tar.gz', 'a.tar.gz'))) === TEXT);

  await run(['collect', '-', '--out-dir', 'list', '--limit-rate', '1G'], { input: `${url}/a.tar.gz` });
  await run(['crawl', url, '--out-dir', 'site']);
  for (const file of [`list/${readdirSync(path('list'))}`, 'site/a.tar.gz'])
    assert.ok(ARCHIVE.equals(readFileSync(path(file))), file);
});
