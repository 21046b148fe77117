// Installing npm dependencies, and the packed forbear beside them.

import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './shell.js';

export const tarball = join(root, 'target', 'forbear.tgz');

/**
 * Runs `npm ci` in a folder, unless its lock file is the one last installed.
 * @param {string} folder
 * @param {string[]} [flags]
 * @returns {void}
 */
export function installDependencies(folder, flags = []) {
  const lock = join(root, folder, 'package-lock.json');
  const stamp = join(root, folder, 'node_modules', '.installed-lock');
  if (existsSync(stamp) && readFileSync(stamp).equals(readFileSync(lock))) return;
  // `npm pack --dry-run` passes its flag down through the environment.
  run('npm', ['ci', '--include=dev', '--no-dry-run', '--no-audit', '--no-fund', ...flags], { cwd: join(root, folder) });
  cpSync(lock, stamp);
}

/**
 * Packs the package, which builds it, and unpacks it into a folder's node_modules as a user would get it.
 * @param {string} folder
 * @returns {void}
 */
export function installPacked(folder) {
  const { name, version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  mkdirSync(join(root, 'target'), { recursive: true });
  run('npm', ['pack', '--loglevel=error', '--pack-destination', 'target']);
  renameSync(join(root, 'target', `${name}-${version}.tgz`), tarball);

  const installed = join(root, folder, 'node_modules', name);
  rmSync(installed, { recursive: true, force: true });
  mkdirSync(installed, { recursive: true });
  run('tar', ['-xzf', tarball, '--strip-components=1', '-C', installed]);
  // The package gets its own locked dependencies, not whichever versions the folder has.
  symlinkSync(join(root, 'node_modules'), join(installed, 'node_modules'), 'junction');
}
