// `npm test`: the Rust tests, then the JavaScript tests against the packed package.
// `npm test -- WORD…` runs only the JavaScript test files whose path has one of the words.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { installDependencies, installPacked } from './packages.js';
import { root, run, useWasmRust } from './shell.js';

const words = process.argv.slice(2);
const cwd = join(root, 'js-tests');

useWasmRust();
installDependencies('js-tests');
installPacked('js-tests');
if (words.length === 0) run('cargo', ['test', '--locked'], { stdio: 'inherit' });

const files = readdirSync(cwd, { withFileTypes: true })
  .filter((entry) => entry.isDirectory() && entry.name !== 'node_modules')
  .flatMap(({ name }) => readdirSync(join(cwd, name)).map((file) => `${name}/${file}`))
  .filter((file) => file.endsWith('.test.js') && (words.length === 0 || words.some((word) => file.includes(word))));
if (files.length === 0) throw new Error(`No test file matches ${words.join(' or ')}`);
run(process.execPath, ['--test', '--test-reporter=spec', '--test-timeout=420000', ...files], { cwd, stdio: 'inherit' });
