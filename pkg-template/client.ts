import { Client } from '#bindings';
import { collect } from './collect.ts';
import { startTask } from './platform/task.ts';
import { isGroup } from './platform/values.ts';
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
    const merged = isGroup(partial) ? merge(current ?? {}, partial) : partial;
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
    if (!isGroup(changes)) continue;
    if (typeof before === 'function') merged.perHost = overridden(before, changes);
    else merged[group] = { ...before, ...changes };
  }
  return merged;
}

type LimitsOf = Extract<Api.ClientOptions['perHost'], (key: string) => unknown>;

/** What each result of `overridden` was made of, so that many changes do not make a long chain of calls. */
const overrides = new WeakMap<LimitsOf, { original: LimitsOf; changes: object }>();

function overridden(limitsOf: LimitsOf, latest: object): LimitsOf {
  // Inside a function, a bad value would come to light only with the next new host.
  new Client().configure({ perHost: latest }, undefined);
  const earlier = overrides.get(limitsOf);
  const [original, changes] = [earlier?.original ?? limitsOf, { ...earlier?.changes, ...latest }];
  const merged: LimitsOf = (key) => ({ ...original(key), ...changes });
  overrides.set(merged, { original, changes });
  return merged;
}
