// What forbear must do in every runtime. Nothing that this file imports may need more than the web platform.

import client from './cases/client.js';
import faults from './cases/faults.js';
import retry from './cases/retry.js';
import vectors from './cases/vectors.js';
import { remote } from './remote.js';

const CASE_LIMIT_MS = 20_000;

export const cases = { ...vectors, ...retry, ...faults, ...client };

/** Gives `{ [name]: 'ok' or what went wrong }`. `settings` are `{ kind, origin, closedUrl, selfSignedUrl }`. */
export async function runSuite(settings) {
  const context = { ...settings, ...remote(settings.origin) };
  const results = {};
  for (const [name, run] of Object.entries(cases)) {
    let timer;
    const limit = new Promise((resolve) => {
      timer = setTimeout(resolve, CASE_LIMIT_MS, 'it never ended');
    });
    const ended = run(context).then(
      () => 'ok',
      (error) => `${error}\n${error?.stack}`,
    );
    results[name] = await Promise.race([ended, limit]);
    clearTimeout(timer);
  }
  return results;
}
