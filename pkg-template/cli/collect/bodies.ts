// What becomes of each body: a field of its result, or a file under --out-dir.

import { isUtf8 } from 'node:buffer';
import { mkdirSync, realpathSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { bodyToSave } from '../../node/gzip.ts';
import { decodeDeclared } from '../../platform/charset.ts';
import type { PlainResponse } from '../../platform/plain-fetch.ts';
import { CommandError, fileError, onFile } from '../failure.ts';
import type { Interruption } from '../interruption.ts';
import { StagedFile } from '../staged-file.ts';
import { digest } from './digest.ts';
import type { Namer } from './naming.ts';
import { asCommandError } from './queue.ts';
import type { Content } from './result-lines.ts';

/** Keeps a body that has been read, once its item's id is known. */
export type Keep = (id: string, url: string) => Content | Promise<Content>;

export interface Bodies {
  readonly maxBodyBytes: number;
  /** A body may pass this only as far as its stated length. */
  readonly mostUnstatedBytes?: number;
  /** What to do about a body that is too large. */
  readonly sizeAdvice: string;
  read(response: PlainResponse): Promise<Keep>;
}

const MOST_INLINE_BYTES = 64 << 20;
/** Without a limit, a body that streams for ever would fill the disk. */
const MOST_UNDECLARED_BYTES = 1 << 30;
const OVER_THE_FLAG = 'it is over --max-filesize';

export function inlineBodies(maxFilesize = Infinity): Bodies {
  return {
    maxBodyBytes: Math.min(maxFilesize, MOST_INLINE_BYTES),
    sizeAdvice: maxFilesize < MOST_INLINE_BYTES ? OVER_THE_FLAG : 'the body is over 64 MiB; use --out-dir',
    async read(response) {
      const chunks: Uint8Array[] = [];
      for await (const chunk of response.body ?? []) chunks.push(chunk);
      const [bytes, contentType] = [Buffer.concat(chunks), response.headers.get('content-type')];
      return () => inlineContent(bytes, contentType);
    },
  };
}

/** Bytes that are not text in their declared charset, or else in UTF-8, are kept exactly. */
function inlineContent(bytes: Buffer, contentType: string | null): Content {
  const declared = decodeDeclared(bytes, contentType, { fatal: true });
  if (declared !== undefined) return { body: declared };
  return isUtf8(bytes) ? { body: new TextDecoder().decode(bytes) } : { bodyBase64: bytes.toString('base64') };
}

/**
 * `owner` is a file that this run has locked, if any: the next run with it clears what a killed one left. `namerFor` gets
 * the folder's real path.
 */
export function bodiesInFolder(
  folder: string,
  owner: string | undefined,
  namerFor: (folder: string) => Namer,
  interruption: Interruption,
  maxFilesize: number | undefined,
): Bodies {
  // Several machines may share the folder, and have the same process ids.
  const staging = join(
    folder,
    `.forbear-${owner ? digest(resolve(owner)) : `${digest(hostname()).slice(0, 8)}-${process.pid}`}`,
  );
  const clear = (): void => rmSync(staging, { recursive: true, force: true });
  onFile('write', folder, () => {
    clear();
    mkdirSync(staging, { recursive: true });
  });
  process.once('exit', clear);
  const nameOf = namerFor(realpathSync(folder));
  let files = 0;
  return {
    maxBodyBytes: maxFilesize ?? Infinity,
    mostUnstatedBytes: maxFilesize ?? MOST_UNDECLARED_BYTES,
    sizeAdvice: maxFilesize ? OVER_THE_FLAG : 'it passed 1 GiB without stating its length; raise --max-filesize',
    async read(response) {
      let staged: StagedFile | undefined;
      try {
        staged = new StagedFile(join(staging, String(files++)), `a file in ${folder}`);
        for await (const chunk of bodyToSave(response) ?? []) staged.write(chunk);
        staged.close();
      } catch (error) {
        staged?.discard();
        if (error instanceof CommandError) interruption.fail(error);
        throw error;
      }
      const contentType = response.headers.get('content-type');
      return async (id, url) => {
        try {
          const file = await nameOf({ id, url: new URL(url), contentType, stagedPath: staged.path });
          if (file.includes('/')) mkdirSync(dirname(join(folder, file)), { recursive: true });
          staged.moveTo(join(folder, file));
          return { file };
        } catch (error) {
          throw fileError('write', `a file in ${folder}`, asCommandError(error));
        }
      };
    },
  };
}
