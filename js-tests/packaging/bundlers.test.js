// Each bundler runs with no plugin and no setting for forbear, and what it makes is run without node_modules.

import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import * as esbuild from 'esbuild';
import * as vite from 'vite';
import webpack from 'webpack';
import { chromium, filesIn, startChromium } from '../support/browsers.js';
import { runProgram } from '../support/programs.js';
import { projectFrom } from '../support/runtimes.js';
import { serve } from '../support/server.js';
import { app, serveFlaky } from './consumer.js';

/** Each writes dist/main.js, and fails on a warning. */
const bundlers = {
  async esbuild(project, entry, platform) {
    const options = { absWorkingDir: project, entryPoints: [entry], outfile: 'dist/main.js' };
    assert.deepEqual((await esbuild.build({ ...options, platform, bundle: true, minify: true })).warnings, []);
  },

  async webpack(project, entry, platform) {
    const target = platform === 'node' ? 'node' : 'web';
    const output = { path: join(project, 'dist') };
    const stats = await promisify(webpack)({
      mode: 'production',
      context: project,
      entry: `./${entry}`,
      target,
      output,
      // The main entry is over the 244 KiB at which webpack advises splitting, as docs/runtimes.md says.
      performance: false,
    });
    assert.ok(!stats.hasErrors() && !stats.hasWarnings(), stats.toString());
  },
};

function withoutPackages(project) {
  rmSync(join(project, 'node_modules'), { recursive: true });
  return join(project, 'dist');
}

for (const [name, bundle] of Object.entries(bundlers)) {
  test(`${name} bundles it for Node`, async (t) => {
    const project = projectFrom(t, app);
    await bundle(project, 'node.js', 'node');
    const ran = await runProgram(process.execPath, ['main.js', (await serveFlaky(t)).url], {
      cwd: withoutPackages(project),
    });
    assert.deepEqual(ran, { code: 0, stdout: 'part,part\n', stderr: '' });
  });
}

test('for a page', { skip: chromium.skip }, async (t) => {
  const browser = await startChromium(t);

  async function assertRetries(t, pageUrl) {
    const page = await browser.newPage();
    await page.goto(pageUrl);
    assert.equal(await page.evaluate((url) => globalThis.retried(url), (await serveFlaky(t)).url), 'part,part');
    await page.close();
  }
  const served = async (t, project) => `${(await serve(t, filesIn(withoutPackages(project)))).url}/index.html`;

  for (const [name, bundle] of Object.entries(bundlers)) {
    await t.test(`${name} bundles it`, async (t) => {
      const project = projectFrom(t, app);
      await bundle(project, 'main.js', 'browser');
      writeFileSync(join(project, 'dist', 'index.html'), '<!doctype html><script src="main.js"></script>');
      await assertRetries(t, await served(t, project));
    });
  }

  await t.test('Vite bundles it', async (t) => {
    const project = projectFrom(t, app);
    const customLogger = vite.createLogger('warn');
    await vite.build({ root: project, configFile: false, logLevel: 'warn', customLogger });
    assert.equal(customLogger.hasWarned, false);
    await assertRetries(t, await served(t, project));
  });

  await t.test("Vite's development server serves it", async (t) => {
    const options = { root: projectFrom(t, app), configFile: false, logLevel: 'warn' };
    const server = await vite.createServer({ ...options, server: { host: '127.0.0.1', port: 0 } });
    try {
      await assertRetries(t, (await server.listen()).resolvedUrls.local[0]);
    } finally {
      await server.close();
    }
  });
});

test('CommonJS can require it, and gets the same classes as an import', async (t) => {
  const ran = await runProgram(process.execPath, ['common.cjs', (await serveFlaky(t)).url], {
    cwd: projectFrom(t, app),
  });
  assert.deepEqual([ran.code, ran.stdout], [0, 'part true true\n'], ran.stderr);
});
