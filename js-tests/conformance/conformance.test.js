// Runs suite.js in each runtime, and reports its cases as subtests.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { test } from 'node:test';
import { chromium, filesIn, firefox, openInFirefox, startChromium, startExtension } from '../support/browsers.js';
import { extensionFrom } from '../support/extensions.js';
import { findProgram, runProgram, testsFolder } from '../support/programs.js';
import { runBun, runDeno, startWorkerd, workerFrom } from '../support/runtimes.js';
import { freePort, play, serve } from '../support/server.js';
import { startScriptServer } from './server.js';
import { cases } from './suite.js';

const openssl = findProgram('openssl', 'apt-get install openssl');
const entry = (name) => join(testsFolder, 'conformance', 'entries', name);
const timeout = 150_000;

async function startServers(t, kind) {
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout - -subj /CN=localhost';
  const pem = execFileSync(openssl.path, args.split(' '), { stdio: 'pipe' });
  const selfSigned = await serve(t, play(200), (handler) => createTlsServer({ key: pem, cert: pem }, handler));
  return {
    kind,
    origin: (await startScriptServer(t)).url,
    selfSignedUrl: `https://127.0.0.1:${selfSigned.port}/`,
    closedUrl: `http://127.0.0.1:${await freePort()}/`,
  };
}

const inProcess = (run) => async (_t, settings) => {
  const { code, stdout, stderr } = await run([entry('process.js'), JSON.stringify(settings)], { timeout });
  assert.equal(code, 0, stderr);
  return { results: JSON.parse(stdout), printed: stderr };
};

async function inWorkerd(t, settings) {
  const { url, log } = await startWorkerd(t, await workerFrom(entry('worker.js')));
  const response = await fetch(url, { method: 'POST', body: JSON.stringify(settings) });
  assert.equal(response.status, 200, log());
  return { results: await response.json(), printed: log() };
}

/** The page loads the package's files as they are, and has another origin than the server that it calls. */
const inPage = (open) => (t, settings) =>
  new Promise((resolve, reject) => {
    serve(t, (request, response) => {
      if (request.url === '/settings') response.end(JSON.stringify(settings));
      else if (request.url === '/report') response.end(() => resolve(JSON.parse(request.body)));
      else filesIn(testsFolder)(request, response);
    })
      .then(({ url }) => open(t, `${url}/conformance/entries/page.html`))
      .catch(reject);
  });

async function openInChromium(t, url) {
  const page = await (await startChromium(t)).newPage();
  await page.goto(url);
}

async function inExtension(t, settings) {
  const { worker } = await startExtension(t, await extensionFrom(t, entry('service-worker.js')));
  return worker.evaluate((settings) => globalThis.run(settings), settings);
}

const runtimes = {
  Node: {
    kind: 'process',
    run: inProcess((args, options) => runProgram(process.execPath, ['--expose-gc', ...args], options)),
  },
  Deno: { kind: 'process', run: inProcess((args, options) => runDeno(['--v8-flags=--expose-gc', ...args], options)) },
  Bun: { kind: 'process', run: inProcess(runBun) },
  workerd: { kind: 'workerd', run: inWorkerd },
  'a Chromium page': { kind: 'browser', run: inPage(openInChromium), skip: chromium.skip },
  "a Chromium extension's service worker": { kind: 'browser', run: inExtension, skip: chromium.skip },
  'a Firefox page': { kind: 'browser', run: inPage(openInFirefox), skip: firefox.skip },
};

for (const [runtime, { kind, run, skip }] of Object.entries(runtimes)) {
  test(`conformance in ${runtime}`, { skip: skip || openssl.skip, timeout }, async (t) => {
    const { results, printed } = await run(t, await startServers(t, kind));
    for (const name of Object.keys(cases)) await t.test(name, () => assert.ok(results[name] === 'ok', results[name]));
    await t.test("onEvent's errors are reported", () => {
      assert.match(printed, /thrown by onEvent/);
      assert.match(printed, /rejected by onEvent/);
    });
  });
}
