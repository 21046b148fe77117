// The server that the suite runs against. A case posts a script of steps, calls its URL, then asks what arrived.

import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { root } from '../support/programs.js';
import { serve } from '../support/server.js';

const COMMON_HEADERS = {
  'access-control-allow-origin': '*',
  'access-control-allow-headers': '*',
  'access-control-allow-methods': '*',
  'access-control-expose-headers': '*',
  'cache-control': 'no-store',
  // Browsers resend a request, unasked, when a connection that they have used before breaks.
  connection: 'close',
};

const faults = {
  hang() {},
  reset: (response) => response.socket.resetAndDestroy(),
  // Browsers forgive a bad status line, but not two lengths.
  garbage: (response) => response.socket.end('HTTP/1.1 what\r\ncontent-length: 1\r\ncontent-length: 2\r\n\r\nxx'),
  loop: (response) => response.writeHead(302, { location: response.req.url }).end(),
  // The text is long enough for a browser to stop sniffing its type, and hand the response over.
  stall: (response, status) => response.writeHead(status).write(' '.repeat(2048)),
  truncate: (response) => response.writeHead(200, { 'content-length': 9999 }).write('{"a', () => response.socket.end()),
  badGzip: (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end('this is not gzip at all'),
  gzipBomb: (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(Buffer.alloc(4e6, 32))),
};

/**
 * Each query string plays a script's steps from the start, then repeats the last. A step is a status or
 * `{ status, headers, body, delayMs, fault }`, and the default body is the query.
 */
class Script {
  requests = [];
  /** The most requests that were open at once. */
  peak = 0;
  #open = 0;
  #steps;

  constructor(steps) {
    this.#steps = steps.map((step) => (typeof step === 'number' ? { status: step } : step));
  }

  play({ method, headers, body, at }, query, response) {
    const index = this.requests.filter((request) => request.query === query).length;
    const { status = 200, delayMs = 0, ...step } = this.#steps[Math.min(index, this.#steps.length - 1)];
    const seen = { method, query, headers, body: body.toString('latin1'), at, closed: false };
    this.requests.push(seen);
    this.peak = Math.max(this.peak, ++this.#open);
    response.on('close', () => {
      seen.closed = true;
    });
    response.setHeader('content-type', 'text/plain');
    setTimeout(() => {
      this.#open--;
      if (step.fault) faults[step.fault](response, status);
      else response.writeHead(status, step.headers).end(step.body ?? query);
    }, delayMs);
  }
}

export async function startScriptServer(t) {
  const scripts = [];
  return serve(t, async (request, response) => {
    const { pathname, search } = new URL(request.url, 'http://127.0.0.1');
    const [, route, name] = pathname.split('/');
    for (const [header, value] of Object.entries(COMMON_HEADERS)) response.setHeader(header, value);
    if (request.method === 'OPTIONS') response.writeHead(204).end();
    else if (route === 'script') response.end(String(scripts.push(new Script(JSON.parse(request.body))) - 1));
    else if (route === 'play') scripts[name].play(request, search.slice(1), response);
    else if (route === 'seen') response.end(JSON.stringify(scripts[name]));
    else if (route === 'vectors') response.end(await readFile(join(root, 'vectors', name)));
    else response.writeHead(404).end();
  });
}
