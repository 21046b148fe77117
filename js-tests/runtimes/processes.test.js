import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { root, runProgram, testsFolder } from '../support/programs.js';
import { deno, offline, projectFrom, runBun, runDeno } from '../support/runtimes.js';
import { serve } from '../support/server.js';

const fixture = (name) => join(testsFolder, 'runtimes', 'fixtures', name);
const runners = { Node: (args, options) => runProgram(process.execPath, args, options), Deno: runDeno, Bun: runBun };

for (const [runtime, run] of Object.entries(runners)) {
  test(`${runtime} lives through its waits, and exits after its last call`, async (t) => {
    const { url } = await serve(t, (_request, response, index) =>
      index % 2 ? response.end('part') : response.writeHead(503, { 'retry-after': '0.05' }).end('busy'),
    );
    // Shorter than the default attemptTimeoutMs, so that any timer left behind gets the process killed.
    const ended = await run([fixture('last-call.js'), url], { timeout: 15_000 });
    assert.deepEqual(ended, { code: 0, stdout: 'part\n'.repeat(4), stderr: '' });
  });

  test(`${runtime} compiles the wasm at first use, and once`, async () => {
    assert.deepEqual(await run([fixture('first-use.js')]), { code: 0, stdout: '0,1,1\n', stderr: '' });
  });
}

test('examples/deno type-checks, and tells dead links from busy hosts', async (t) => {
  const site = await serve(t, ({ url }, response) => {
    const isFirst = site.requests.filter((request) => request.url === url).length === 1;
    response.writeHead(url === '/gone' ? 404 : isFirst ? 500 : 200).end();
  });
  const busy = await serve(t, (_request, response) => response.writeHead(429, { 'retry-after': '3600' }).end());
  const cwd = projectFrom(t, join(root, 'examples', 'deno'));

  const flags = ['--no-lock', '--no-remote', '--node-modules-dir=manual'];
  const checked = await runProgram(deno, ['check', ...flags, 'check-links.ts'], { cwd, env: offline });
  assert.equal(checked.code, 0, checked.stderr);

  const { code, stdout, stderr } = await runDeno(['check-links.ts', `${site.url}/a`, `${site.url}/gone`, busy.url], {
    cwd,
  });
  assert.deepEqual({ code, stderr }, { code: 1, stderr: '' });
  assert.match(stdout, /\/a\talive\n/);
  assert.match(stdout, /\/gone\tdead \(not-found\)\n/);
  assert.match(stdout, /\tunsure \(rate-limited\), try again after 2/);
  assert.match(stdout, /1 of 3 alive, in 4 requests\n$/);
});
