import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const testsFolder = fileURLToPath(new URL('..', import.meta.url));
export const root = join(testsFolder, '..');
/** The tarball that `npm test` packed. */
export const tarball = join(root, 'target', 'forbear.tgz');

/**
 * Finds a program that npm cannot supply. Pass `skip` to the tests that need it: it is false if the program is there,
 * and otherwise says how to install it. Under CI=true a missing program is an error.
 */
export function findProgram(names, howToInstall) {
  const folders = [...process.env.PATH.split(delimiter), '/usr/sbin'];
  const path = [names]
    .flat()
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
  const skip = !path && `${[names].flat()[0]} is not on PATH; install it with: ${howToInstall}`;
  if (skip && process.env.CI === 'true') throw new Error(skip);
  return { path, skip };
}

/** Runs a program to its end, and gives `{ code, stdout, stderr }`. One that outlasts `timeout` is killed. */
export function runProgram(program, args, options = {}) {
  // A child that inherited this would report to the test runner instead of printing.
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined, ...options.env };
  return new Promise((resolve) => {
    execFile(program, args, { cwd: testsFolder, timeout: 60_000, ...options, env }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

/** Runs an ES module's source in a fresh Node that can import forbear and call `gc()`. */
export function runScript(source, options) {
  return runProgram(process.execPath, ['--expose-gc', '--input-type=module', '--eval', source], options);
}

/** A folder outside the checkout that is removed after the test. */
export function temporaryFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), 'forbear-'));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
