// nodeTransport over HTTP/2.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { constants, createSecureServer } from 'node:http2';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer as createNetServer } from 'node:net';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { certificate, openssl } from '../support/certificate.js';
import { runScript } from '../support/programs.js';
import { serve as serveHttp1 } from '../support/server.js';
import { closed, open } from './transport.js';

/** `handle(stream, headers, index)` answers. A request in HTTP/1 gets the text `1.1`. */
async function serve(t, handle, options) {
  const { key, cert } = await certificate(t);
  const server = createSecureServer({ key, cert, maxSessionMemory: 100, allowHTTP1: options?.http2 === false });
  const [streams, sockets] = [[], []];
  if (options?.http2 === false) server.on('request', (request, response) => response.end(request.httpVersion));
  server.on('connection', (socket) => sockets.push(socket));
  server.on('stream', (stream, headers) =>
    handle(
      stream.on('error', () => {}),
      headers,
      streams.push(stream) - 1,
    ),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  const url = `https://127.0.0.1:${server.address().port}/`;
  return { url, cert, streams, sockets, ...open(t, { ca: cert, ...options }) };
}

function answer(stream, body, headers) {
  stream.respond({ ':status': 200, ...headers });
  stream.end(body);
}

describe('HTTP/2', { skip: openssl.skip }, () => {
  test('requests that start together share one connection, or each open their own to an HTTP/1 server', async (t) => {
    const { url, fetch, sockets } = await serve(t, (stream) => answer(stream, 'page'));
    await Promise.all(Array.from({ length: 32 }, () => fetch(url).then((response) => response.text())));
    assert.equal(sockets.length, 1);

    const { key, cert } = await certificate(t);
    const waiting = [];
    const answerAll = (_request, response) => waiting.push(response) === 4 && waiting.map((it) => it.end());
    const server = await serveHttp1(t, answerAll, (handle) => createHttpsServer({ key, cert }, handle));
    const plain = open(t, { ca: cert }).fetch;
    await Promise.all(Array.from({ length: 4 }, () => plain(`https://127.0.0.1:${server.port}/`)));
    assert.equal(new Set(server.requests.map(({ socket }) => socket)).size, 4);
  });

  test('close ends a connection whose server is frozen', async (t) => {
    const { url, cert } = await serve(t, (stream) => answer(stream, 'page'));
    let [toServer, toClient] = [];
    const relay = createNetServer({ allowHalfOpen: true }, (socket) => {
      [toClient, toServer] = [socket.on('error', () => {}), connect(new URL(url).port, '127.0.0.1')];
      toClient.pipe(toServer).pipe(toClient);
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    t.after(() => relay.close());
    const { fetch } = open(t, { ca: cert });
    await (await fetch(`https://127.0.0.1:${relay.address().port}/`)).text();
    toClient.unpipe(toServer).resume();
    toServer.unpipe(toClient).destroy();
    await fetch.close();
    // Only a socket that is closed whole answers a write with a reset.
    const writing = setInterval(() => toClient.write(Buffer.alloc(1)), 10);
    await closed(toClient);
    clearInterval(writing);
    assert.ok(toClient.destroyed);
  });

  test('requests of any method and body share one connection', async (t) => {
    const { url, fetch, sockets } = await serve(t, async (stream, headers) => {
      const chunks = [];
      await once(
        stream.on('data', (chunk) => chunks.push(chunk)),
        'end',
      );
      const echo = `${headers[':method']} ${headers[':authority']} ${Buffer.concat(chunks).length}`;
      answer(stream, gzipSync(echo), { 'content-encoding': 'gzip', 'set-cookie': ['a=1', 'b=2'] });
    });
    const headers = { host: 'parts.test', connection: 'close' };
    assert.deepEqual((await fetch(url)).headers.getSetCookie(), ['a=1', 'b=2']);
    const large = new Blob([Buffer.alloc(3 << 20)]);
    const texts = [['GET'], ['POST', 'four'], ['PUT', large], ['PATCH', large.stream()]].map(async ([method, body]) =>
      (await fetch(url, { method, body, headers })).text(),
    );
    assert.deepEqual(await Promise.all(texts), [
      'GET parts.test 0',
      'POST parts.test 4',
      `PUT parts.test ${3 << 20}`,
      `PATCH parts.test ${3 << 20}`,
    ]);
    assert.equal(sockets.length, 1);
  });

  test('http2: false keeps to HTTP/1.1', async (t) => {
    const { url, client } = await serve(t, () => {}, { http2: false });
    assert.equal((await client.request(url)).value, '1.1');
  });

  test('a GOAWAY lets the request in flight finish, and a refused POST is sent again', async (t) => {
    const { url, client, streams } = await serve(t, (stream, _, index) => {
      if (index === 2) return stream.close(constants.NGHTTP2_REFUSED_STREAM);
      if (index === 0) stream.session.close();
      setTimeout(() => answer(stream, `answer ${index}`), 20);
    });
    for (const expected of ['answer 0', 'answer 1', 'answer 3']) {
      assert.equal((await client.request(url, { method: 'POST', retry: { attempts: 1 } })).value, expected);
    }
    assert.equal(streams.length, 4);
  });

  test('a POST above the last stream of a GOAWAY is sent again', async (t) => {
    for (const code of [constants.NGHTTP2_NO_ERROR, constants.NGHTTP2_ENHANCE_YOUR_CALM]) {
      const { url, fetch } = await serve(t, (stream, _, index) => {
        stream.session.on('error', () => {});
        return index === 1 ? stream.session.goaway(code, 1) : answer(stream, `answer ${index}`);
      });
      for (const expected of ['answer 0', 'answer 2']) {
        assert.equal(await (await fetch(url, { method: 'POST', body: 'order' })).text(), expected);
      }
    }
  });

  test('a server that requires HTTP/1.1 gets the request that way, and all later ones', async (t) => {
    const { key, cert } = await certificate(t);
    const versions = [];
    const server = createSecureServer({ key, cert, allowHTTP1: true }, ({ httpVersion, stream }, response) => {
      versions.push(httpVersion);
      if (stream) stream.on('error', () => {}).close(constants.NGHTTP2_HTTP_1_1_REQUIRED);
      else response.end('ok');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close());
    const { client } = open(t, { ca: cert });
    for (const method of ['POST', 'GET']) {
      const { value, outcome } = await client.request(`https://127.0.0.1:${server.address().port}/`, { method });
      assert.deepEqual([value, outcome.attempts], ['ok', 1]);
    }
    assert.deepEqual(versions, ['2.0', '1.1', '1.1']);
  });

  test('a POST whose connection dies is not sent again', async (t) => {
    const { url, client, streams, sockets } = await serve(t, (stream, _, index) =>
      index === 1 ? sockets[0].destroy() : answer(stream, 'ok'),
    );
    await client.request(url);
    const { outcome } = await client.request(url, { method: 'POST' });
    assert.deepEqual([outcome.reason, outcome.category, streams.length], ['not-repeatable', 'network', 2]);
  });

  test('a body that is cut in any way is fetched again', async (t) => {
    const cancel = (stream) => stream.destroy(Object.assign(new Error(), { name: 'AbortError' }));
    for (const [cut, headers] of [
      [cancel],
      [(stream) => stream.destroy(new Error())],
      [(stream) => stream.session.destroy()],
      [(_, socket) => socket.destroy()],
      [(_, socket) => socket.resetAndDestroy()],
      [(stream) => stream.destroy()],
      [(stream) => stream.destroy(), { 'content-length': 9 }],
    ]) {
      const { url, client, sockets } = await serve(t, (stream, _, index) => {
        if (index > 0) return answer(stream, 'whole');
        stream.respond({ ':status': 200, ...headers });
        stream.write('half', () => setTimeout(() => cut(stream, sockets[0]), 10));
      });
      const { value, outcome } = await client.request(url);
      assert.deepEqual([value, outcome.attempts], ['whole', 2], String(cut));
    }
  });

  test('a whole body without a length is whole, however it ends and however late it is read', async (t) => {
    const large = 'x'.repeat(1 << 20);
    const withTrailers = (stream, text) => {
      stream.respond({ ':status': 200 }, { waitForTrailers: true });
      stream.on('wantTrailers', () => stream.sendTrailers({ checked: 'yes' })).end(text);
    };
    for (const [send, text] of [
      [answer, 'small'],
      [answer, large],
      [withTrailers, large],
      [(stream) => stream.respond({ ':status': 200 }, { endStream: true }), ''],
    ]) {
      const { url, fetch } = await serve(t, (stream) => send(stream, text));
      for (const init of [{}, { method: 'POST', body: large }]) {
        const response = await fetch(url, init);
        await new Promise((resolve) => setTimeout(resolve, 50));
        assert.ok((await response.text()) === text);
      }
    }
  });

  test('an unread body holds up no other, and a cancel ends only its own stream', async (t) => {
    const { url, fetch, streams, sockets } = await serve(t, (stream) => answer(stream, Buffer.alloc(20 << 20)));
    const unread = await fetch(url);
    assert.equal((await (await fetch(url)).arrayBuffer()).byteLength, 20 << 20);
    await unread.body.cancel();
    await closed(streams[0]);
    assert.equal((await (await fetch(url)).arrayBuffer()).byteLength, 20 << 20);
    assert.equal(sockets.length, 1);
  });

  test('a connection that has gone silent is not given the retry', async (t) => {
    const { url, client, streams } = await serve(
      t,
      (stream) => stream.session === streams[0].session || answer(stream, 'ok'),
    );
    assert.equal((await client.request(url, { retry: { attemptTimeoutMs: 300 } })).value, 'ok');
  });

  test('a request keeps the process alive, and an idle connection does not', async (t) => {
    const { url, cert } = await serve(t, (stream) => setTimeout(() => answer(stream, 'ok'), 20));
    const { stdout } = await runScript(`
      import { nodeTransport } from 'forbear/node';
      const fetch = nodeTransport({ proxy: '', ca: ${JSON.stringify(cert)} });
      for (const _ of [1, 2]) console.log(await (await fetch('${url}')).text());
      setTimeout(() => console.log('held'), 2000).unref();`);
    assert.equal(stdout, 'ok\nok\n');
  });
});
