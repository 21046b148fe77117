// `npm run lint`: rustfmt, clippy, Biome and tsc. `npm run lint -- --write` also applies their safe fixes.

import { join } from 'node:path';
import { installDependencies } from './packages.js';
import { root, run, runBeside, useWasmRust } from './shell.js';

const write = process.argv.includes('--write');
const tools = join(root, 'js-tests', 'node_modules', '.bin');

useWasmRust();
// tsc checks the source against the bindings that the build generates.
const built = runBeside(process.execPath, ['xtask/scripts/build.js']);
installDependencies('js-tests');
await built;
if (process.exitCode) process.exit();

run('cargo', ['fmt', '--all', ...(write ? [] : ['--check'])]);
run('cargo', ['clippy', '--quiet', '--locked', '--workspace', '--all-targets', '--', '-D', 'warnings']);
for (const features of [[], ['--no-default-features']]) {
  run('cargo', [
    'clippy',
    '--quiet',
    '--locked',
    '--target',
    'wasm32-unknown-unknown',
    ...features,
    '--',
    '-D',
    'warnings',
  ]);
}
run(join(tools, 'biome'), ['check', '--error-on-warnings', ...(write ? ['--write'] : [])]);
run(join(tools, 'tsc'), []);
