import assert from 'node:assert/strict';
import { createHmac, generateKeyPairSync } from 'node:crypto';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { verify } from 'web-bot-auth';
import { verifierFromJWK } from 'web-bot-auth/crypto';
import { runScript, temporaryFolder, testsFolder } from '../support/programs.js';
import { redisServer, startRedis } from '../support/redis.js';
import { serve } from '../support/server.js';
import { samplesOf } from './samples.js';
import { startWorker } from './worker.js';

test('every recipe, and every guide for Node, runs against a server that fails each path once', async (t) => {
  const counts = new Map();
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const { url } = await serve(t, ({ url: path, headers, socket }, response) => {
    counts.set(path, (counts.get(path) ?? 0) + 1);
    if (path === '/token') return response.end(`token-${counts.get(path)}`);
    if (path === '/private')
      return response.writeHead(headers.authorization === 'Bearer token-2' ? 200 : 401).end('private part');
    if (path === '/keyed')
      return response.writeHead(headers['x-api-key'] === 'spent' ? 429 : 200, { 'retry-after': '3600' }).end();
    if (path === '/robots.txt') return response.end('User-agent: *\nDisallow: /closed');
    if (counts.get(path) === 1) {
      if (path !== '/catalog.zip') return response.writeHead(503).end();
      return response.writeHead(200, { 'content-length': 99 }).write('a torn start', () => socket.end());
    }
    if (path === '/signed') {
      const signature = createHmac('sha256', 'secret').update(`GET ${url}/signed ${headers['x-time']}`).digest('hex');
      return response.writeHead(headers['x-signature'] === signature ? 200 : 401).end();
    }
    if (path === '/bot') {
      const request = new Request(url + path, { headers });
      return verifierFromJWK(publicKey.export({ format: 'jwk' }))
        .then((verifier) => verify(request, verifier))
        .then(
          () => response.end(),
          () => response.writeHead(403).end(),
        );
    }
    if (path === '/') return response.writeHead(200, { 'content-type': 'text/html' }).end('<a href=/closed>');
    if (path === '/parts') response.setHeader('link', '</parts?page=2>; rel="next"');
    if (path === '/chat/completions') {
      const tokens = {
        'x-ratelimit-limit-tokens': 1000,
        'x-ratelimit-remaining-tokens': 800,
        'x-ratelimit-reset-tokens': '1s',
      };
      response.writeHead(200, { 'content-type': 'application/json', ...tokens });
      return response.end('{"choices":[{"message":{"content":"gasket"}}]}');
    }
    response.writeHead(200, { 'content-type': 'application/json' }).end('{"name":"parts"}');
  });

  const cwd = temporaryFolder(t);
  symlinkSync(join(testsFolder, 'node_modules'), join(cwd, 'node_modules'));
  const env = { OPENAI_API_KEY: 'test', OPENAI_BASE_URL: url, PROXY_URL: url };
  env.BOT_KEY = JSON.stringify(privateKey.export({ format: 'jwk' }));
  const [pages, printed] = [['guides/api', 'guides/llm-batch', 'guides/site', 'guides/large-file', 'recipes'], []];
  for (const { source } of pages.flatMap((name) => samplesOf(`docs/${name}.md`))) {
    const { code, stdout, stderr } = await runScript(`const url = '${url}';\n${source}`, { cwd, env });
    assert.equal(code, 0, stderr);
    printed.push(stdout.trim());
  }
  assert.deepEqual(printed, [
    "{ name: 'parts' }\n{ name: 'parts' }",
    'gasket\ngasket',
    '<a href=/closed>\nrobots',
    'ok 2',
    'deferred\nok',
    'deferred',
    'ok',
    'ok',
    'private part',
    '{"name":"parts"}',
    '200 3',
    'part',
  ]);
  assert.equal(counts.get(`${url}/`), 2, 'a proxy is sent the whole URL');
  assert.equal(readFileSync(join(cwd, 'catalog.zip'), 'utf8'), '{"name":"parts"}');
});

test("the API guide's program sends its token to no origin that a next link names", async (t) => {
  const other = await serve(t, (_request, response) => response.end('[]'));
  const { url } = await serve(t, (_request, response) =>
    response.writeHead(200, { link: `<${other.url}>; rel=next` }).end('[]'),
  );
  const cwd = temporaryFolder(t);
  symlinkSync(join(testsFolder, 'node_modules'), join(cwd, 'node_modules'));
  const { stderr } = await runScript(`const url = '${url}';\n${samplesOf('docs/guides/api.md')[0].source}`, { cwd });
  assert.deepEqual([stderr, other.requests.map(({ headers }) => headers.authorization)], ['', [undefined]]);
});

test('the guides for a wide list and for many machines run', { skip: redisServer.skip }, async (t) => {
  const { url } = await serve(t, (request, response) =>
    response.writeHead(request.url === '/' ? 200 : 404, { 'content-type': 'text/html' }).end('<a href=/gone>'),
  );
  const [given, env] = [`const url = '${url}', urls = [url];`, { REDIS_URL: (await startRedis(t)).url }];
  const run = (name) => runScript(given + samplesOf(`docs/guides/${name}.md`)[0].source, { env });
  assert.equal((await run('wide-list')).stdout, `${url} ok\n`);
  assert.match((await run('many-machines')).stdout, /^<a href=\/gone>\nnot-found\n.*done: 1, failed: 1/);
});

test('the Worker that vets URLs lets no request and no redirect leave its hosts', async (t) => {
  const { source } = samplesOf('docs/guides/worker.md').at(-1);
  const sent = [];
  const worker = await startWorker(t, source, ({ url }) => {
    sent.push(url);
    return new Response(
      'page',
      url.endsWith('/away') ? { status: 302, headers: { location: 'https://other.test/' } } : {},
    );
  });
  const statuses = [];
  for (const target of ['https://example.com/', 'https://example.com/away', 'https://other.test/', 'no URL']) {
    const response = await worker.dispatchFetch(`http://worker.test/?url=${encodeURIComponent(target)}`);
    statuses.push(response.status);
    await response.text();
  }
  assert.deepEqual(
    [statuses, sent],
    [
      [200, 400, 400, 400],
      ['https://example.com/', 'https://example.com/away'],
    ],
  );
});
