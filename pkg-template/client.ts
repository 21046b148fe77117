import { Client } from '#bindings';
import { collect } from './collect.ts';
import { startTask } from './platform/task.ts';
import { isObject } from './platform/values.ts';
import type * as Api from './types/index.d.ts';
import { load } from './wasm/load.ts';

/**
 * The options stay on this side and travel with each call. Held in the wasm, a hook that mentions its own client
 * would make a cycle that no garbage collector can see.
 */
export function createClient(initial?: Api.ClientOptions): Api.Client {
  load();
  const core = new Client();
  let options = configured(undefined, initial);

  function configured(current: Api.ClientOptions | undefined, partial: Api.ClientOptions = {}): Api.ClientOptions {
    const merged = isObject(partial) && !Array.isArray(partial) ? merge(current ?? {}, partial) : partial;
    core.configure(merged, current);
    return merged;
  }

  return {
    fetch: (input, init) => startTask((task) => core.fetch(task, options, input, init)),
    request: (input: unknown, init?: unknown) => startTask<never>((task) => core.request(task, options, input, init)),
    collect: (items: unknown, init?: unknown) => collect(core, () => options, items, init) as AsyncGenerator<never>,
    configure: (partial) => {
      options = configured(options, partial);
    },
    stats: () => core.stats(),
  };
}

/** A copy with the changes laid over it. Groups of options merge, so that one limit can change alone. */
function merge(current: Api.ClientOptions, partial: Api.ClientOptions): Api.ClientOptions {
  const merged = { ...current, ...partial };
  for (const group of ['perHost', 'backoff'] as const) {
    const [before, changes] = [current[group], partial[group]];
    if (isObject(changes) && !Array.isArray(changes)) merged[group] = { ...(isObject(before) && before), ...changes };
  }
  return merged;
}
