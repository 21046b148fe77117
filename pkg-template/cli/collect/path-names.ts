// --names path: files named after their URLs' paths. A name that is unsafe, or is another item's, gets a hash.

import { lstatSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { List } from '../../bullmq/list.ts';
import { digest } from './digest.ts';
import { DEVICE_NAME, extensionOf, type NewFile } from './naming.ts';
import { firstValues } from './rules.ts';

const INDEX = 'index.html';
/** File systems allow 255. */
const LONGEST_NAME_BYTES = 200;
/** With the file's name, this leaves room for --out-dir in the 1,024 bytes of a path on macOS. */
const LONGEST_FOLDERS_BYTES = 500;
const KEPT_CHARACTERS = 40;
/** What some system refuses or drops, and a first dot: a server must not write `..`, `.git` or `.profile`. */
const UNSAFE = /[/\\:*?"<>|\p{Cc}\p{Bidi_Control}]|^\.|[. ]$|^$/gu;

export class PathNames {
  readonly #folder: string;
  readonly #ownPaths: string[];
  readonly #hasHostFolders: boolean;
  readonly #queue: List | undefined;
  /** Each folded name belongs to its first owner. */
  readonly #own = firstValues();
  readonly #folderOwners = new Map<string, string>();

  /** `folder` and `ownPaths` are real paths. */
  constructor(folder: string, ownPaths: string[], hasHostFolders: boolean, queue: List | undefined) {
    this.#queue = queue;
    this.#folder = folder;
    this.#ownPaths = ownPaths.map(folded);
    this.#hasHostFolders = hasHostFolders;
  }

  /** Keeps the name that an earlier run gave, whichever item comes first in this one. */
  reserve(file: string, id: string): void {
    for (const { index } of file.matchAll(/\//g)) this.#own(folded(file.slice(0, index)), file.slice(0, index + 1));
    this.#own(folded(file), ownerOf(id));
  }

  async nameOf({ id, url, contentType, stagedPath }: NewFile): Promise<string> {
    const segments = url.pathname.slice(1).split('/').map(decoded);
    const name = withExtension(segments.pop() || 'index', contentType);
    if (this.#hasHostFolders) segments.unshift(url.host.replaceAll(':', '+'));
    let parent = '';
    while (segments.length > 0 && Buffer.byteLength(parent) < LONGEST_FOLDERS_BYTES - LONGEST_NAME_BYTES) {
      parent = await this.#folderIn(parent, segments.shift() as string);
    }
    // A query may hold a secret, so only its hash goes into a name.
    if (isSafe(name) && !url.search && segments.length === 0) {
      if (await this.#claim(parent + name, id)) return parent + name;
      // Sites link to both `/` and `/index.html`, and one copy is enough.
      if (name === INDEX && isSameFile(stagedPath, join(this.#folder, parent, name))) return parent + name;
    }
    const extension = extensionOf(name);
    const stem = name.slice(0, name.length - extension.length);
    for (let hash = digest(id); ; hash = digest(hash)) {
      const path = parent + hashed(stem, hash) + extension;
      if (await this.#claim(path, id)) return path;
    }
  }

  async #folderIn(parent: string, name: string): Promise<string> {
    if (isSafe(name) && (await this.#claim(parent + name))) return `${parent}${name}/`;
    for (let hash = digest(name); ; hash = digest(hash)) {
      if (await this.#claim(parent + hashed(name, hash))) return `${parent}${hashed(name, hash)}/`;
    }
  }

  /** With `id` it is for an item's file, and without for a folder. A symbolic link is never used, since it could lead anywhere. */
  async #claim(path: string, id?: string): Promise<boolean> {
    const target = join(this.#folder, path);
    // The run's own files have locks and backups beside them.
    if (this.#ownPaths.some((own) => `${folded(target)}.`.startsWith(`${own}.`))) return false;
    const present = lstatSync(target, { throwIfNoEntry: false });
    if (present && !(id === undefined ? present.isDirectory() : present.isFile())) return false;
    const [name, owner] = [folded(path), id === undefined ? `${path}/` : ownerOf(id)];
    if (!this.#queue) return this.#own(name, owner) !== 'conflict';
    // Most files go in a folder that this process has asked about before.
    const first = this.#folderOwners.get(name) ?? (await this.#queue.claim(digest(name), digest(owner)));
    if (id === undefined) this.#folderOwners.set(name, first);
    return first === digest(owner);
  }
}

/** A folder's owner is its own spelling, which ends in `/`. */
function ownerOf(id: string): string {
  return `${id}.`;
}

/** Names that are one file on Windows or macOS come out the same. */
function folded(path: string): string {
  return path.normalize('NFD').toUpperCase().toLowerCase();
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/** The page `/a` gets an extension, so that the name `a` stays free for the folder of `/a/b`. */
function withExtension(name: string, contentType: string | null): string {
  const kind = /^[^;]*\b(json|x?html)\b/i.exec(contentType ?? '')?.[1]?.toLowerCase();
  return kind && !extensionOf(name) ? `${name}.${kind}` : name;
}

function isSafe(name: string): boolean {
  return name.search(UNSAFE) < 0 && !DEVICE_NAME.test(name) && Buffer.byteLength(name) <= LONGEST_NAME_BYTES;
}

function hashed(name: string, hash: string): string {
  return `${[...name].slice(0, KEPT_CHARACTERS).join('').replace(UNSAFE, '_').replaceAll('.', '_')}+${hash}`;
}

function isSameFile(staged: string, other: string): boolean {
  const stats = lstatSync(other, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size !== statSync(staged).size) return false;
  return readFileSync(staged).equals(readFileSync(other));
}
