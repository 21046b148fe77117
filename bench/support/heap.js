// The memory that is still reachable.

import { setTimeout as sleep } from 'node:timers/promises';

/**
 * The JavaScript heap plus what lies outside it, which includes WebAssembly memory. Needs `gc()`.
 * @returns {Promise<number>} bytes
 */
export async function liveBytes() {
  let least = Infinity;
  // Finalizers run between collections, and what they let go of needs another.
  for (let quietRounds = 0; quietRounds < 3; ) {
    gc();
    const { heapUsed, external } = process.memoryUsage();
    quietRounds = heapUsed + external < least - 20_000 ? 0 : quietRounds + 1;
    least = Math.min(least, heapUsed + external);
    await sleep(10);
  }
  return least;
}
