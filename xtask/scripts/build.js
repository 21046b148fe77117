// `npm run build`: gets the tools, then hands over to the xtask crate.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { installDependencies } from './packages.js';
import { root, run, useWasmRust } from './shell.js';

// Under `npm install` the packages are already there, and a second npm must not replace them.
const { dependencies, devDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const names = Object.keys({ ...dependencies, ...devDependencies });
if (!names.every((name) => existsSync(join(root, 'node_modules', name))))
  installDependencies('.', ['--ignore-scripts']);

useWasmRust();
run('cargo', ['run', '--quiet', '--locked', '--package', 'xtask']);
