import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

/** A path with its links resolved, for a file that need not exist yet. Its folder must. */
export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch (error) {
    // A name that ends in a slash is a folder's.
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || path.endsWith('/')) throw error;
    const folder = realpathSync(dirname(path));
    const isDanglingLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    return isDanglingLink ? realPath(resolve(folder, readlinkSync(path))) : join(folder, basename(path));
  }
}
