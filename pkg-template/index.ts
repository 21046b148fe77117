import * as core from '#bindings';
import { startTask } from './platform/task.ts';
import type * as Api from './types/index.d.ts';
import { load } from './wasm/load.ts';

export { createClient } from './client.ts';
export { ContentError, RetryError } from './errors.ts';

export const retryGet: typeof Api.retryGet = (fetchOnce, options) =>
  startTask((task) => {
    load();
    core.retryGet(task, fetchOnce, options);
  });

export const parseRetryAfter: typeof Api.parseRetryAfter = (value, options) => {
  load();
  return core.parseRetryAfter(value, options);
};

export const parseRateLimit: typeof Api.parseRateLimit = (headers, options) => {
  load();
  return core.parseRateLimit(headers, options);
};
