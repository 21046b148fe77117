// `fileCache`: responses in a folder, on the cache that npm itself uses.

import { createHash } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { FileCache } from '../types/node.d.ts';
import { codedError } from './errors.ts';
import { lazyImport } from './lazy-import.ts';

const VERSION = 1;

interface Metadata {
  version: number;
  status: number;
  headers: [string, string][];
}

interface Entry {
  integrity: string;
  metadata: Metadata;
}

/** As much of cacache as is used. */
interface Cacache {
  get: {
    info(folder: string, key: string): Promise<Entry | null>;
    byDigest(folder: string, integrity: string): Promise<Buffer<ArrayBuffer>>;
  };
  put(folder: string, key: string, data: Buffer, options: { metadata: Metadata }): Promise<unknown>;
  rm: { content(folder: string, integrity: string): Promise<unknown> };
}

/** A body that has been deleted or damaged is fetched again. */
const LOST_BODY_CODES = ['ENOENT', 'EINTEGRITY'];

export function fileCache(folder: string | URL): FileCache {
  const name = folder instanceof URL ? fileURLToPath(folder) : folder;
  if (typeof name !== 'string' || name === '') throw new TypeError('folder must be a folder name or a file URL');
  const path = resolve(name);
  let loading: Promise<Cacache> | undefined;

  async function lookUp({ url }: Request): Promise<{ cacache: Cacache; key: string; entry: Entry | null }> {
    loading ??= lazyImport(() => import('cacache')).then((module) => module.default as Cacache);
    // A query may hold a token, so only a digest of the URL is stored.
    const [cacache, key] = [await loading, createHash('sha256').update(url).digest('hex')];
    const entry = await cacache.get.info(path, key);
    if (entry && entry.metadata?.version !== VERSION) {
      throw codedError('ERR_CACHE_VERSION', `${name} was written by a newer forbear, or by another program`);
    }
    return { cacache, key, entry };
  }

  return {
    async match(given) {
      const request = requestOf(given);
      if (request.method !== 'GET') return undefined;
      const { cacache, entry } = await lookUp(request);
      if (!entry) return undefined;
      try {
        const body = await cacache.get.byDigest(path, entry.integrity);
        return new Response(body.length > 0 ? body : null, entry.metadata);
      } catch (error) {
        if (!LOST_BODY_CODES.includes((error as { code: string }).code)) throw error;
        // cacache would not write over a file that has the right name.
        await cacache.rm.content(path, entry.integrity);
        return undefined;
      }
    },
    async put(given, response) {
      const request = requestOf(given);
      if (request.method !== 'GET') throw new TypeError('Only the response to a GET can be cached');
      const { cacache, key } = await lookUp(request);
      const headers = [...response.headers].filter(([header]) => header !== 'set-cookie');
      const metadata = { version: VERSION, status: response.status, headers };
      // Pages and their links may be private.
      await mkdir(path, { recursive: true, mode: 0o700 });
      await cacache.put(path, key, Buffer.from(await response.arrayBuffer()), { metadata });
    },
  };
}

function requestOf(given: Request | URL | string): Request {
  return typeof given === 'object' && 'url' in given ? given : new Request(given);
}
