// `npm run bench [-- SECTION… OPTION…]`: benchmarks the packed package under Node 24, which the newest peers need.

import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { installDependencies, installPacked } from './packages.js';
import { root, run, toolFolder, tryCondaInstall, useWasmRust } from './shell.js';

const NODE = '24';

/** @returns {string} the running Node if it is the right one, else conda-forge's. */
function findNode() {
  if (process.versions.node.startsWith(`${NODE}.`)) return process.execPath;
  const prefix = toolFolder(`node-${NODE}`);
  const node = process.platform === 'win32' ? join(prefix, 'node.exe') : join(prefix, 'bin', 'node');
  if (!existsSync(node)) {
    console.error(`Installing Node ${NODE}`);
    tryCondaInstall(prefix, [`nodejs=${NODE}`]);
  }
  if (existsSync(node)) return node;
  console.error(`The benchmarks need Node ${NODE}. Run this under it (https://nodejs.org), or install micromamba.`);
  process.exit(1);
}

const node = findNode();
process.env.PATH = `${dirname(node)}${delimiter}${process.env.PATH}`;

useWasmRust();
installDependencies('bench');
installPacked('bench');
run(node, ['main.js', ...process.argv.slice(2)], { cwd: join(root, 'bench'), stdio: 'inherit' });
