import { randomBytes } from 'node:crypto';
import { open, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { realPath } from '../journal/real-path.ts';
import { bodyToSave } from './gzip.ts';

export function saveTo(path: string | URL): (response: Response) => Promise<string> {
  const name = path instanceof URL ? fileURLToPath(path) : path;
  if (typeof name !== 'string' || name === '') throw new TypeError('path must be a file name or a file URL');
  return async (response) => {
    // "Not modified" says that the file is right as it is.
    if (response.status === 304) return name;
    const target = realPath(name);
    const earlier = await stat(target).catch(() => undefined);
    if (earlier && !earlier.isFile()) throw new TypeError(`${name} is not a plain file, and would be replaced`);
    const temporary = temporaryName(dirname(target));
    const file = await open(temporary, 'wx', earlier?.mode);
    try {
      try {
        await writeFile(file, bodyToSave(response, basename(name)) ?? '');
        await file.sync();
      } finally {
        await file.close();
      }
      await rename(temporary, target);
    } catch (error) {
      await rm(temporary, { force: true });
      throw error;
    }
    return name;
  };
}

export function temporaryName(folder: string): string {
  return join(folder, `.forbear-${randomBytes(6).toString('hex')}.partial`);
}
