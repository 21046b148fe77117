/** @typedef {{ after(cleanUp: () => unknown): void }} Scope */

/** Runs `use`, then stops whatever it started. @type {<T>(use: (scope: Scope) => Promise<T>) => Promise<T>} */
export async function scoped(use) {
  const cleanUps = [];
  try {
    return await use({ after: (cleanUp) => cleanUps.unshift(cleanUp) });
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
