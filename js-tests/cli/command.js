// Running the packed command, and curl, as a shell would.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram, temporaryFolder, testsFolder } from '../support/programs.js';

export const installed = join(testsFolder, 'node_modules', 'forbear');
export const manifest = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
export const command = [process.execPath, join(installed, manifest.bin.forbear)];
export const curl = findProgram('curl', 'apt-get install curl');
/** Retries that take no time. */
export const quickly = ['--retry-delay', '0.01'];

/** Starts a program without this machine's proxies and settings. `done` gives `{ code, stdout, stderr, bytes }`. */
export function start([program, ...args], { cwd, env, input, keepInputOpen } = {}) {
  const child = spawn(program, args, {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    timeout: 60_000,
    killSignal: 'SIGKILL',
  });
  child.stdin.on('error', () => {})[keepInputOpen ? 'write' : 'end'](input ?? '');
  const done = Promise.all([once(child, 'close'), child.stdout.toArray(), child.stderr.toArray()]).then(
    ([[code, signal], stdout, stderr]) => {
      const bytes = Buffer.concat(stdout);
      return { code: code ?? signal, bytes, stdout: String(bytes), stderr: String(Buffer.concat(stderr)) };
    },
  );
  return { child, done };
}

export function forbear(args, options) {
  return start([...command, ...args], options).done;
}

/** A program whose files cannot grow past `blocks` of 512 bytes, as on a full disk. */
export function withFileLimit(blocks, program) {
  return ['sh', '-c', `ulimit -f ${blocks}; exec "$@"`, 'sh', ...program];
}

/** A temporary folder with these files, in which the command runs. */
export function workspace(t, files = {}) {
  const cwd = temporaryFolder(t);
  const path = (name) => join(cwd, name);
  const write = (name, content) => writeFileSync(path(name), content);
  const read = (name) => readFileSync(path(name), 'utf8');
  for (const [name, content] of Object.entries(files)) write(name, content);
  const run = (args, options) => forbear(args, { cwd, ...options });
  return { cwd, path, write, read, run, records: (name) => recordsIn(read(name)) };
}

/** Parses NDJSON, in the order of the list's lines. A torn line throws. */
export function recordsIn(text) {
  const lines = text.split('\n');
  if (lines.pop() !== '') throw new Error('The last line is torn');
  return lines.map((line) => JSON.parse(line)).sort((a, b) => a.line - b.line);
}

export async function until(condition) {
  for (const deadline = Date.now() + 30_000; !condition(); ) {
    if (Date.now() > deadline) throw new Error(`Still waiting for ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}
