// Running programs, and finding a Rust that can build for wasm32.

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants, homedir, setPriority } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

const TARGET = 'wasm32-unknown-unknown';
// conda-forge's compiler and its standard library for the target must be the same version.
const CONDA_RUST = '1.96.0';

/**
 * Runs a program, and ends this process if it fails. Its output goes to stderr unless `stdio` says otherwise,
 * because `npm pack --json` runs the build and owns stdout.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 * @returns {void}
 */
export function run(program, args, options = {}) {
  const shell = process.platform === 'win32' && program === 'npm';
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: ['ignore', 2, 2], shell, ...options });
  if (status === 0) return;
  console.error(`${[program, ...args].join(' ')} failed${error ? `: ${error.message}` : ''}`);
  process.exit(status ?? 1);
}

/**
 * Runs a program beside others. If it fails, so will this process, once they have ended.
 * @param {string} program
 * @param {string[]} args
 * @param {{ cwd?: string, isBackground?: boolean }} [options] in the background, it gets only the CPU that is left, and
 * its output is given back instead of printed
 * @returns {Promise<string>}
 */
export async function runBeside(program, args, { cwd = root, isBackground = false } = {}) {
  const child = spawn(program, args, { cwd, stdio: isBackground ? ['ignore', 'pipe', 'pipe'] : 'inherit' });
  if (isBackground && child.pid) setPriority(child.pid, constants.priority.PRIORITY_LOW);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream?.setEncoding('utf8').on('data', (text) => (output += text));
  const [status] = await once(child, 'close');
  if (status !== 0) process.exitCode = 1;
  return output;
}

/**
 * Where a tool of ours is kept, outside the checkout.
 * @param {string} name
 * @returns {string}
 */
export function toolFolder(name) {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'forbear', name);
}

/**
 * Installs conda-forge's packages if micromamba is there. The caller checks for what it needs.
 * @param {string} prefix
 * @param {string[]} packages
 * @returns {void}
 */
export function tryCondaInstall(prefix, packages) {
  spawnSync('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', ...packages], {
    stdio: ['ignore', 2, 2],
  });
}

/** @returns {boolean} */
function hasTarget() {
  const { status, stdout } = spawnSync('rustc', ['--print', 'target-libdir', '--target', TARGET], { encoding: 'utf8' });
  return status === 0 && existsSync(stdout.trim());
}

/**
 * Puts a Rust with the wasm32 target first on PATH: the one there, one that rustup completes, or conda-forge's.
 * @returns {void}
 */
export function useWasmRust() {
  if (hasTarget()) return;
  const prefix = toolFolder(`rust-${CONDA_RUST}`);
  if (!existsSync(join(prefix, 'lib', 'rustlib', TARGET))) {
    console.error(`Installing Rust's ${TARGET} target`);
    spawnSync('rustup', ['target', 'add', TARGET], { stdio: 'ignore' });
    if (hasTarget()) return;
    tryCondaInstall(prefix, [`rust=${CONDA_RUST}`, `rust-std-${TARGET}=${CONDA_RUST}`]);
  }
  process.env.PATH = `${join(prefix, 'bin')}${delimiter}${process.env.PATH}`;
  if (hasTarget()) return;
  console.error(
    `Building forbear needs Rust with the ${TARGET} target. Install rustup (https://rustup.rs) or micromamba, ` +
      'then run this again. A packed tarball installs without Rust.',
  );
  process.exit(1);
}
