// `npm test`: the Rust tests, and the JavaScript tests against the packed package.
// `npm test -- WORD…` runs only the JavaScript test files whose path has one of the words.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { installDependencies, installPacked } from './packages.js';
import { root, runBeside, useWasmRust } from './shell.js';

/** It compiles the package, and waits for nothing. */
const INSTALL_TEST = 'packaging/install.test.js';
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
async function runCompilingTests() {
  const rust = await runBeside('cargo', ['test', '--locked'], { isBackground: true });
  return rust + (await runBeside(process.execPath, [...FLAGS, INSTALL_TEST], { cwd, isBackground: true }));
}

const compiling = words.length === 0 ? runCompilingTests() : undefined;
await runBeside(process.execPath, [...FLAGS, ...files.filter((file) => !compiling || file !== INSTALL_TEST)], { cwd });
if (compiling) process.stdout.write(await compiling);
if (process.exitCode) console.error('Some tests failed');
