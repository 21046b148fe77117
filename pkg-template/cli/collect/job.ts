import type { Client } from 'forbear';
import type { Collection } from './collection.ts';

/** What a run fetches: a list, or a site. */
export interface Job {
  /** Whether it adds nothing to its queue, and only works on what other processes have added. */
  readonly isOnlyJoining?: boolean;
  readonly form: 'collect' | 'crawl';
  /** How many items there are, as far as that is known. */
  readonly length: { entries: number; isExact: boolean } | undefined;
  /** The file that it reads, or `-`. */
  readonly input?: string | undefined;
  /** Whether --names path puts each host's files in a folder of their own. */
  readonly hasHostFolders: boolean;
  /** Whether items lead to others. */
  readonly followsLinks: boolean;
  /** Refuses what it can before any file is opened. `query` is the data of -G. */
  open?(query: string | undefined, signal: AbortSignal): Promise<void>;
  /** Refuses what needs a request, before the output is changed. */
  connect?(client: Client, headers: Headers): Promise<void>;
  run(collection: Collection): Promise<void>;
  /** What the user should know of a run that reached its end. */
  warnings?(): Iterable<string>;
}
