// Starting Chromium and Firefox, which must reach nothing but loopback.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { chromium as playwright } from 'playwright-core';
import { findProgram } from './programs.js';
import { play, serve } from './server.js';

export const chromium = findProgram(['chromium', 'chromium-browser'], 'apt-get install chromium');
export const firefox = findProgram(['firefox-esr', 'firefox'], 'apt-get install firefox-esr');

/** A Chromium that stops with the test. playwright's own flags turn off its updates and background networking. */
export async function startChromium(t, args = []) {
  const context = await playwright.launchPersistentContext('', {
    executablePath: chromium.path,
    ignoreDefaultArgs: ['--disable-extensions'],
    args: [
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
      '--no-proxy-server',
      '--disable-quic',
      '--js-flags=--expose-gc',
      ...args,
    ],
  });
  t.after(() => context.close());
  return context;
}

/** Loads an unpacked extension. `open(file)` shows one of its pages, and `stopWorker()` does what idleness would. */
export async function startExtension(t, folder) {
  const context = await startChromium(t, [`--disable-extensions-except=${folder}`, `--load-extension=${folder}`]);
  const worker = context.serviceWorkers()[0] ?? (await context.waitForEvent('serviceworker'));
  // The worker is announced before its script has run.
  while (!(await worker.evaluate(() => globalThis.serviceWorker?.state === 'activated')));

  async function open(file) {
    const page = await context.newPage();
    await page.goto(new URL(`/${file}`, worker.url()).href);
    return page;
  }

  async function stopWorker() {
    const session = await context.newCDPSession(context.pages()[0]);
    const reaches = (status) =>
      new Promise((resolve) => {
        session.on('ServiceWorker.workerVersionUpdated', ({ versions }) => {
          if (versions.some(({ runningStatus }) => runningStatus === status)) resolve();
        });
      });
    await Promise.all([reaches('running'), session.send('ServiceWorker.enable')]);
    await Promise.all([reaches('stopped'), session.send('ServiceWorker.stopAllWorkers')]);
    await session.detach();
  }

  return { worker, open, stopWorker };
}

/** Shows a URL in a Firefox that stops with the test. The promise rejects if Firefox ends before then. */
export async function openInFirefox(t, url) {
  // Whatever Firefox still wants from its makers goes to this proxy, which refuses. Loopback is never proxied.
  const { port } = await serve(t, play(403));
  const preferences = {
    'network.proxy.type': 1,
    'network.proxy.http': '127.0.0.1',
    'network.proxy.http_port': port,
    'network.proxy.ssl': '127.0.0.1',
    'network.proxy.ssl_port': port,
    'network.proxy.allow_bypass': false,
    'network.proxy.failover_direct': false,
    'network.dns.disabled': true,
    'network.trr.mode': 5,
    'network.captive-portal-service.enabled': false,
    'network.connectivity-service.enabled': false,
    'app.normandy.enabled': false,
    'app.update.auto': false,
    'extensions.update.enabled': false,
    'browser.newtabpage.enabled': false,
    'browser.safebrowsing.malware.enabled': false,
    'browser.safebrowsing.phishing.enabled': false,
    'browser.startup.homepage_override.mstone': 'ignore',
    'datareporting.healthreport.uploadEnabled': false,
    'datareporting.policy.dataSubmissionEnabled': false,
    'toolkit.telemetry.enabled': false,
    'dom.push.connection.enabled': false,
  };
  const profile = mkdtempSync(join(tmpdir(), 'forbear-'));
  const lines = Object.entries(preferences).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});`);
  writeFileSync(join(profile, 'user.js'), lines.join('\n'));

  const child = spawn(firefox.path, ['--headless', '--no-remote', '--profile', profile, url], {
    stdio: 'ignore',
    env: { ...process.env, HOME: profile, MOZ_CRASHREPORTER_DISABLE: '1' },
  });
  const ended = once(child, 'exit');
  t.after(async () => {
    child.kill();
    await ended;
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  });
  throw new Error(`Firefox ended with ${await ended}`);
}

const TYPES = { '.html': 'text/html', '.js': 'text/javascript' };

/** A handler for `serve` that gives the files under a folder. */
export function filesIn(folder, headers = {}) {
  return ({ url }, response) => {
    const { pathname } = new URL(url, 'http://127.0.0.1');
    try {
      const file = readFileSync(join(folder, pathname));
      response.writeHead(200, { 'content-type': TYPES[extname(pathname)] ?? 'text/plain', ...headers }).end(file);
    } catch {
      response.writeHead(404).end();
    }
  };
}
