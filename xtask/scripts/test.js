// `npm test`: the Rust tests, and the JavaScript tests against the packed package.
// `npm test -- WORD…` runs only the JavaScript test files whose path has one of the words.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { installDependencies, installPacked } from './packages.js';
import { root, runBeside, useWasmRust } from './shell.js';

/** These keep a core busy and never wait on a real clock, so a low priority cannot fail them. */
const CPU_BOUND_TESTS = [
  'packaging/install.test.js',
  'client/hosts.test.js',
  'client/patience.test.js',
  'client/streams.test.js',
];
const FLAGS = ['--test', '--test-reporter=spec', '--test-timeout=420000'];

const words = process.argv.slice(2);
const cwd = join(root, 'js-tests');

useWasmRust();
installDependencies('js-tests');
installPacked('js-tests');

const files = readdirSync(cwd, { withFileTypes: true })
  .filter((entry) => entry.isDirectory() && entry.name !== 'node_modules')
  .flatMap(({ name }) => readdirSync(join(cwd, name)).map((file) => `${name}/${file}`))
  .filter((file) => file.endsWith('.test.js') && (words.length === 0 || words.some((word) => file.includes(word))));
if (files.length === 0) throw new Error(`No test file matches ${words.join(' or ')}`);

/** Most JavaScript tests leave a core idle, which these use. @returns {Promise<string>} */
async function runCpuBoundTests() {
  const rust = await runBeside('cargo', ['test', '--locked'], { isBackground: true });
  return rust + (await runBeside(process.execPath, [...FLAGS, ...CPU_BOUND_TESTS], { cwd, isBackground: true }));
}

const background = words.length === 0 ? runCpuBoundTests() : undefined;
const foreground = files.filter((file) => !background || !CPU_BOUND_TESTS.includes(file));
await runBeside(process.execPath, [...FLAGS, ...foreground], { cwd });
if (background) process.stdout.write(await background);
if (process.exitCode) console.error('Some tests failed');
