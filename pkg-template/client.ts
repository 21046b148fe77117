import { Client } from '#bindings';
import { collect } from './collect/iterator.ts';
import { currentFetch, isAttempt } from './platform/global-fetch.ts';
import { runTask } from './platform/task.ts';
import type * as Api from './types/index.d.ts';
import { load } from './wasm/load.ts';

export function createClient(initial?: Api.ClientOptions): Api.Client {
  return openClient(initial).client;
}

/** The sitemaps that an origin's robots.txt names. `init` is for fetching that file, if the client has yet to. */
export type SitemapsOf = (origin: string, init: RequestInit) => Promise<string[]>;

/**
 * A client, and what only the command asks of one.
 *
 * The options stay on this side and travel with each call. Held in the wasm, a hook that mentions its own client
 * would make a cycle that no garbage collector can see.
 */
export function openClient(initial?: Api.ClientOptions): { client: Api.Client; sitemapsOf: SitemapsOf } {
  load();
  const core = new Client();
  let options: Api.ClientOptions = core.configure(undefined, initial);
  // A program may put this client's `fetch` in its place.
  const earlierFetch = currentFetch();
  const client: Api.Client = {
    fetch: (input, init) =>
      isAttempt(input, init, options.fetch)
        ? earlierFetch(input, init)
        : runTask((task) => core.call(task, options, input, init, false)),
    run: (url, fetchOnce, own) => runTask((task) => core.run(task, options, url, fetchOnce, own)),
    request: (input: unknown, init?: unknown) => runTask<never>((task) => core.call(task, options, input, init, true)),
    collect: (items: unknown, init?: unknown) => collect(core, () => options, items, init) as AsyncGenerator<never>,
    configure: (changes) => {
      options = core.configure(options, changes);
    },
    stats: () => core.stats(),
  };
  const sitemapsOf: SitemapsOf = async (origin, init) => {
    if (!core.sitemaps(origin)) await runTask((task) => core.robotsRequest(options, origin, init).start(task));
    return core.sitemaps(origin)?.map((line: Uint8Array) => new TextDecoder().decode(line)) ?? [];
  };
  return { client, sitemapsOf };
}
