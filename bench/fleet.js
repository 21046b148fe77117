// Fleets of real processes on real stores, beside the same fleets without one.

import { installDependencies, installPacked } from '../xtask/scripts/packages.js';

/** @returns {Promise<string>} */
export async function measure() {
  // The fleets are the tests' own, which have Deno, workerd and the Redis clients.
  installDependencies('js-tests');
  installPacked('js-tests');
  return (await import('./fleet/tables.js')).allTables();
}
