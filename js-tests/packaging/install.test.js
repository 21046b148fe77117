// The two ways to install, each into an empty project outside the checkout.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { findProgram, root, runProgram, tarball, temporaryFolder } from '../support/programs.js';
import { app, serveFlaky } from './consumer.js';

const git = findProgram('git', 'apt-get install git');
const timeout = 600_000;

/** `npm test` passes its own project and flags down through these. */
const outsideNpm = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^npm_(package|lifecycle|command|config_(local_prefix|dry_run))/.test(name))
    .map((name) => [name, undefined]),
);

async function installAndRetry(t, source, env) {
  const cwd = temporaryFolder(t);
  cpSync(app, cwd, { recursive: true });
  writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
  // The versions that the checkout has are in npm's cache, so no registry need be asked.
  const lock = JSON.parse(readFileSync(join(root, 'package-lock.json')));
  const packages = Object.fromEntries(Object.entries(lock.packages).filter(([path, { dev }]) => path && !dev));
  writeFileSync(
    join(cwd, 'package-lock.json'),
    JSON.stringify({ lockfileVersion: 3, packages: { '': {}, ...packages } }),
  );

  const quiet = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_update_notifier: 'false' };
  const options = { cwd, timeout, env: { ...outsideNpm, ...quiet, ...env } };
  const installed = await runProgram('npm', ['install', source], options);
  assert.equal(installed.code, 0, installed.stderr);

  const { url, requests } = await serveFlaky(t);
  assert.deepEqual(await runProgram('node', ['node.js', url], options), { code: 0, stdout: 'part,part\n', stderr: '' });
  assert.equal(requests.length, 4);
}

test('the tarball installs with no Rust on PATH, and retries a real request', { timeout }, async (t) => {
  const PATH = temporaryFolder(t);
  symlinkSync(process.execPath, join(PATH, 'node'));
  for (const name of ['npm', 'sh'])
    symlinkSync(findProgram(name, "your system's package manager").path, join(PATH, name));
  await installAndRetry(t, tarball, { PATH });
});

/** A repository with one commit of the working tree, so that uncommitted changes are tested too. */
function snapshot(t) {
  const folder = temporaryFolder(t);
  const run = (cwd, ...args) => execFileSync(git.path, args, { cwd, encoding: 'utf8' });
  for (const file of run(root, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0')) {
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(folder, file));
  }
  const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false'].flatMap((pair) => [
    '-c',
    pair,
  ]);
  run(folder, 'init', '--quiet');
  run(folder, 'add', '--all');
  run(folder, ...settings, 'commit', '--quiet', '--no-verify', '--message', 'Snapshot');
  return folder;
}

/** A copy of the crates that the checkout has compiled. forbear's own sources are newer, and are compiled again. */
function compiledCrates(t) {
  const folder = temporaryFolder(t);
  for (const profile of ['debug', 'release', 'wasm32-unknown-unknown/release']) {
    const parts = ['.fingerprint', 'build', 'deps']
      .map((part) => join(root, 'target', profile, part))
      .filter(existsSync);
    mkdirSync(join(folder, profile), { recursive: true });
    // cargo compares times to the nanosecond, which Node's own copy does not keep.
    if (parts.length > 0) execFileSync('cp', ['-Rp', ...parts, join(folder, profile)]);
  }
  return folder;
}

const skip = git.skip || (!existsSync(join(root, '.git')) && 'this is not a git checkout');

test('a git URL builds as it installs, and retries a real request', { skip, timeout }, async (t) => {
  const env = process.env.FORBEAR_COLD_INSTALL ? {} : { CARGO_BUILD_BUILD_DIR: compiledCrates(t) };
  await installAndRetry(t, `git+${pathToFileURL(snapshot(t))}`, env);
});
