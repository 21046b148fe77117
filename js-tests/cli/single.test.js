// Where `forbear URL` differs from curl on purpose, and what it adds.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import { describe, test } from 'node:test';
import { findProgram } from '../support/programs.js';
import { freePort, play, serve } from '../support/server.js';
import { command, forbear, manifest, quickly, start, until, withFileLimit, workspace } from './command.js';

const script = findProgram('script', 'apt-get install bsdutils');
const breakOff = (socket) => socket.end('HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf');

describe('forbear URL', { concurrency: 3 }, () => {
  test('it retries three times, logs each without secrets, and never exits 0 when exhausted', async (t) => {
    const { port, url, requests } = await serve(t, play([503, {}, 'busy']));
    const { code, stdout, stderr } = await forbear([...quickly, `http://me:secret@127.0.0.1:${port}/a?key=secret`]);
    assert.deepEqual([code, stdout, requests.length], [75, 'busy', 4]);
    assert.equal(requests[0].headers['user-agent'], `forbear/${manifest.version}`);
    const lines = stderr.trimEnd().split('\n');
    assert.equal(lines.length, 4);
    assert.match(lines[0], /^forbear: \S+\/a: HTTP 503 Service Unavailable on attempt 1; retrying in \d+ ms$/);
    assert.ok(lines[3].startsWith(`forbear: ${url}/a: HTTP 503 Service Unavailable after 4 attempts; gave up`));
    assert.doesNotMatch(stderr, /secret|busy/);
  });

  test('--retry-delay stays fixed through a long outage', async (t) => {
    const { url, requests } = await serve(t, play(503));
    await forbear([...quickly, '--retry', '80', '--retry-max-time', '12', url]);
    assert.equal(requests.length, 81);
  });

  test('-s says nothing, and -sS only the error', async (t) => {
    const { url } = await serve(t, play(503));
    assert.equal((await forbear(['-fs', ...quickly, url])).stderr, '');
    assert.match((await forbear(['-fsS', ...quickly, url])).stderr, /^forbear: .* after 4 attempts.*\n$/);
  });

  test('a wait that does not fit exits 75 at once, and says when to come back', async (t) => {
    const { url, requests } = await serve(t, play([429, { 'retry-after': '600' }]));
    const { code, stderr } = await forbear(['-f', '--retry-max-time', '30', url]);
    assert.deepEqual([code, requests.length], [75, 1]);
    assert.match(stderr, /try again in 10 min, after 2\d{3}-/);
  });

  test('the environment lowers the limits and never raises them', async (t) => {
    const { url, requests } = await serve(t, play([503, { 'retry-after': '0' }]));
    const attempts = async (args, env) => (await forbear([...args, url], { env })) && requests.splice(0).length;
    assert.equal(await attempts([...quickly, '--retry', '5'], { FORBEAR_RETRY: '1' }), 2);
    assert.equal(await attempts(['--retry', '0'], { FORBEAR_RETRY: '4' }), 1);
    assert.equal(await attempts(['--retry-delay', '40'], { FORBEAR_RETRY_MAX_TIME: '30' }), 1);
    assert.match(
      (await forbear([url], { env: { FORBEAR_RETRY: 'few' } })).stderr,
      /FORBEAR_RETRY takes a whole number/,
    );
  });

  test('a reset, a broken body and a timeout are retried, and the output has the body once', async (t) => {
    const large = 'x'.repeat(9 << 20);
    const steps = [(socket) => socket.destroy(), breakOff, () => {}];
    const { url } = await serve(t, ({ socket }, response, index) =>
      steps[index] ? steps[index](socket) : response.end(large),
    );
    const { cwd } = workspace(t);
    const { code, stdout } = await forbear([...quickly, '-m', '3', url], { env: { TMPDIR: cwd } });
    assert.equal(code, 0);
    assert.ok(stdout === large);
    assert.deepEqual(fs.readdirSync(cwd), []);
  });

  test('a reset is not taken for the end of a body with no stated length', async (t) => {
    const { url, requests } = await serve(t, ({ socket }) => socket.write('HTTP/1.1 200 OK\r\n\r\nhalf'));
    const { cwd, run } = workspace(t);
    const done = run(['--retry', '0', '-o', 'out', url]);
    await until(() => fs.readdirSync(cwd).length > 0);
    requests[0].socket.resetAndDestroy();
    assert.deepEqual([(await done).code, fs.readdirSync(cwd)], [56, []]);
  });

  test('a refused connection is retried only on request', async () => {
    const url = `http://127.0.0.1:${await freePort()}/`;
    assert.match((await forbear([...quickly, url])).stderr, /connection refused after 1 attempt\n/);
    const { code, stderr } = await forbear([...quickly, '--retry-connrefused', url]);
    assert.equal(code, 7);
    assert.match(stderr, /connection refused after 4 attempts/);
  });

  test('a POST is repeated only with a key, and with the same one', async (t) => {
    const { url, requests } = await serve(t, play(503, 503, 200));
    const plain = await forbear([...quickly, '--retry-all-errors', '-d', 'a', url]);
    assert.deepEqual([plain.code, requests.length], [22, 1]);
    assert.match(plain.stderr, /--idempotency-key/);
    assert.equal((await forbear([...quickly, '--idempotency-key', '-d', 'a', url])).code, 0);
    assert.match(requests[1].headers['idempotency-key'], /^[\da-f-]{36}$/);
    assert.equal(requests[2].headers['idempotency-key'], requests[1].headers['idempotency-key']);
  });

  test('a POST that was redirected to a dead server is not repeated', async (t) => {
    const { url, requests } = await serve(t, play([303, { location: `http://127.0.0.1:${await freePort()}/` }]));
    const { code } = await forbear([...quickly, '-L', '--retry-connrefused', '-d', 'a', url]);
    assert.deepEqual([code, requests.length], [7, 1]);
  });

  test('a block is not retried under any flag', async (t) => {
    const { url, requests } = await serve(t, play(403, [503, { 'cf-mitigated': 'challenge' }]));
    assert.equal((await forbear([...quickly, '-f', '--retry-all-errors', url])).code, 22);
    assert.equal((await forbear([...quickly, '--retry-all-errors', url])).code, 22);
    assert.equal(requests.length, 2);
  });

  test('-o keeps the old file through a failure, a 304, a full disk and Ctrl-C', async (t) => {
    const { url, requests } = await serve(t, ({ url, socket }, response) => {
      if (url === '/cut') breakOff(socket);
      else if (url === '/endless') response.write('x'.repeat(100_000));
      else response.writeHead(Number(url.slice(1))).end('other');
    });
    const { cwd, run, read } = workspace(t, { out: 'old' });
    const fetching = (path) => [...quickly, '-o', 'out', url + path];
    assert.equal((await run(fetching('/cut'))).code, 18);
    assert.equal((await run(fetching('/503'))).code, 75);
    assert.equal((await run(fetching('/304'))).code, 0);

    requests.length = 0;
    const full = await start(withFileLimit(4, [...command, ...fetching('/endless')]), { cwd }).done;
    assert.deepEqual([full.code, full.stderr, requests.length], [23, 'forbear: cannot write out: file too large\n', 1]);

    const { child, done } = start([...command, ...fetching('/endless')], { cwd });
    await until(() => fs.readdirSync(cwd).length === 2);
    child.kill('SIGINT');
    assert.equal((await done).code, 'SIGINT');
    assert.deepEqual([fs.readdirSync(cwd), read('out')], [['out'], 'old']);
  });

  test('SIGTERM ends the command although nobody reads its output', async (t) => {
    const { url } = await serve(t, play([200, {}, 'x'.repeat(9 << 20)]));
    const { cwd } = workspace(t, { list: url });
    for (const args of [[url], ['collect', 'list', '--journal', 'journal']]) {
      const [program, ...rest] = [...command, ...args];
      const child = spawn(program, rest, { cwd, env: { TMPDIR: cwd }, timeout: 30_000, killSignal: 'SIGKILL' });
      await once(child.stdout, 'readable');
      child.kill('SIGTERM');
      assert.deepEqual(await once(child, 'exit'), [143, null]);
    }
    assert.deepEqual(fs.readdirSync(cwd).sort(), ['journal', 'list']);
  });

  test('-o writes through a link, keeps permissions, and checks its folder before the request', async (t) => {
    const { url, requests } = await serve(t, play([200, {}, 'new']));
    const { path, run, read } = workspace(t, { target: 'old' });
    fs.chmodSync(path('target'), 0o600);
    fs.symlinkSync('target', path('link'));
    assert.equal((await run(['-o', 'missing/out', url])).code, 23);
    assert.equal((await run(['-o', 'link', url])).code, 0);
    assert.deepEqual([read('target'), fs.statSync(path('target')).mode & 0o777, requests.length], ['new', 0o600, 1]);
  });

  test('a download is cut neither by its size nor by --retry-max-time', async (t) => {
    const { url } = await serve(t, (_, response) => {
      response.write(Buffer.alloc(65 << 20));
      setTimeout(() => response.end('!'), 3200);
    });
    const { path, run } = workspace(t);
    assert.equal((await run(['--retry-max-time', '3', '-o', 'out', url])).code, 0);
    assert.equal(fs.statSync(path('out')).size, (65 << 20) + 1);
  });

  test('--limit-rate slows a body, also one that ends with its connection', async (t) => {
    const { url, requests } = await serve(t, ({ socket }) =>
      socket.end(`HTTP/1.1 200 OK\r\n\r\n${'x'.repeat(300 << 10)}`),
    );
    const { code, stdout } = await forbear(['--limit-rate', '200K', url]);
    assert.deepEqual([code, stdout.length], [0, 300 << 10]);
    assert.ok(performance.now() - requests[0].at > 1300);
  });

  test('--splay waits for a random share of its time', async (t) => {
    const { url, requests } = await serve(t, play(200));
    const began = performance.now();
    await forbear(['--splay', '200', url], {
      env: { NODE_OPTIONS: '--import data:text/javascript,Math.random=()=>0.01' },
    });
    assert.ok(requests[0].at - began >= 2000);
  });

  test('--connect-timeout bounds a handshake and a tunnel that never come', async (t) => {
    const silent = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
    await once(silent, 'listening');
    t.after(() => silent.close());
    const host = `127.0.0.1:${silent.address().port}`;
    for (const proxy of [[], ['-x', host]]) {
      assert.equal(
        (await forbear(['--retry', '0', '--connect-timeout', '0.2', ...proxy, `https://${host}/`])).code,
        28,
      );
    }
  });

  test('a proxy that hangs up is asked once for each attempt', async (t) => {
    const { server, url } = await serve(t, play(200));
    let tunnels = 0;
    server.on('connect', (_, socket) => socket.end(() => tunnels++));
    const { code } = await forbear([...quickly, '-x', url, url.replace('http', 'https')]);
    assert.deepEqual([code, tunnels], [56, 4]);
  });

  test("an unknown name exits 6, and a proxy's 5", async (t) => {
    const stub = "require('dns').lookup = (...args) => args.at(-1)(Object.assign(new Error(), { code: 'ENOTFOUND' }));";
    const { path, run } = workspace(t, { 'stub.cjs': stub });
    const env = { NODE_OPTIONS: `--require ${path('stub.cjs')}` };
    assert.equal((await run([...quickly, 'http://name.invalid/'], { env })).code, 6);
    assert.equal((await run([...quickly, '-x', 'proxy.invalid', 'http://name.invalid/'], { env })).code, 5);
  });

  test("a server's control characters do not reach a terminal", {
    skip: script.skip || process.platform !== 'linux',
  }, async (t) => {
    const { url } = await serve(t, ({ socket }) =>
      socket.end('HTTP/1.1 404 N\x9bo\r\nA: \u202e\x9b\r\n\r\na\x1b[2Jb\x9b\x07\u202e\n'),
    );
    for (const flags of ['-D - -v -w %header{a}', '-i -o /dev/tty -D /dev/tty >/dev/null']) {
      const { stdout } = await start([
        script.path,
        '-qec',
        `${command.join(' ')} --no-progress-meter ${url} ${flags}`,
        '/dev/null',
      ]).done;
      assert.match(stdout, /a\ufffd\[2Jb\ufffd\ufffd\ufffd/);
      assert.doesNotMatch(stdout.replaceAll('\r\n', ''), /[\p{Cc}\u202e]/u);
    }
  });

  test('a download shows its progress on a terminal', {
    skip: script.skip || process.platform !== 'linux',
  }, async (t) => {
    const { url, requests } = await serve(t, (_, response) =>
      response.writeHead(200, { 'content-length': 2048 }).write('x'.repeat(1024)),
    );
    const { cwd } = workspace(t);
    const line = `stty cols 100 rows 24; ${command.join(' ')} -o out ${url}`;
    const child = spawn(script.path, ['-qec', line, '/dev/null'], { cwd, env: {}, timeout: 30_000 });
    let shown = '';
    child.stdout.setEncoding('utf8').on('data', (text) => (shown += text));
    await until(() => /█{10}░{10} 1.0 KiB of 2.0 KiB/.test(shown));
    requests[0].socket.write('x'.repeat(1024));
    assert.deepEqual(await once(child, 'exit'), [0, null]);
  });

  test('-v shows the headers of both sides, and no secret', async (t) => {
    const headers = { 'set-cookie': 'a=secret', location: '/b?key=secret', server: 'parts' };
    const { url } = await serve(t, play([302, headers], 200));
    const secrets = [
      '-u',
      'me:secret',
      '-b',
      'a=secret',
      '-H',
      'X-Mine: secret',
      '-d',
      'secret',
      '-e',
      `${url}/?secret`,
    ];
    const { stderr } = await forbear(['-svL', ...secrets, `${url}/a?key=secret`]);
    for (const line of [
      '> POST /a?[hidden] HTTP/1.1',
      '> authorization: [hidden]',
      '< server: parts',
      '< HTTP/1.1 200 OK',
    ]) {
      assert.ok(stderr.split('\n').includes(line), line);
    }
    assert.doesNotMatch(stderr, /secret|bWU6/);
  });

  test('a file is sent whole on each attempt, and -w reports the last', async (t) => {
    const { url, requests } = await serve(t, play(503, [201, { 'x-id': '7' }]));
    const content = 'x'.repeat(300_000);
    const { stdout } = await workspace(t, { content }).run([...quickly, '-T', 'content', '-w', '%{json}', url]);
    const { http_code, num_retries, size_upload, time_total } = JSON.parse(stdout);
    assert.deepEqual([http_code, num_retries, size_upload, typeof time_total], [201, 1, 300_000, 'number']);
    assert.deepEqual(
      requests.map(({ body }) => String(body) === content),
      [true, true],
    );
  });

  test('a mistake exits 2 with its cause, sends nothing and repeats no value', async (t) => {
    const { url, requests } = await serve(t, play(200));
    for (const [args, cause] of [
      [['-fsSUme:secret'], /^forbear: -U is not supported; put the credentials in the proxy's URL/],
      [['--proxy-user=me:secret'], /--proxy-user is not supported/],
      [['-u', 'secret'], /takes USER:PASSWORD/],
      [['-m', '99999999'], /--max-time takes seconds, and at most/],
      [['-C', '400'], /takes only -/],
      [['-d', 'secret', '-F', 'a=secret'], /cannot be used together/],
      [['--retyr', '1'], /did you mean --retry\?/],
      [['-H', 'secret'], /no colon/],
      [['-H', 'A: secret\nB: c'], /character that HTTP does not allow/],
      [['-x', 'socks5://me:secret@127.0.0.1:1'], /socks5:\/\/ proxy/],
      [['-w', '%{certs}'], /%\{certs\}; leave it out, or use one of http_code/],
      [['--rate', '0/s'], /--rate takes/],
      [['--journal', 'j'], /--journal is only for forbear collect/],
      [['-d', '@-', '-H', '@-'], /only once/],
    ]) {
      const { code, stderr } = await forbear([...args, url]);
      assert.equal(code, 2, stderr);
      assert.match(stderr, cause);
      assert.doesNotMatch(stderr, /secret/);
    }
    assert.equal(requests.length, 0);
  });

  test('--help has every flag that the manual names', async () => {
    const { code, stdout } = await forbear(['--help']);
    const manual = fs.readFileSync(new URL('../../docs/command.md', import.meta.url), 'utf8');
    assert.equal(code, 0);
    for (const flag of manual.match(/(?<=`)--[a-z][a-z\d-]*/g)) assert.ok(stdout.includes(flag), flag);
    assert.equal((await forbear(['--version'])).stdout, `forbear ${manifest.version}\n`);
  });
});
