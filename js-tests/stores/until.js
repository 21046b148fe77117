import { setTimeout as sleep } from 'node:timers/promises';

/** Waits for `condition()` to give something truthy, and returns that. */
export async function until(condition, what = String(condition)) {
  const giveUpAt = performance.now() + 30_000;
  while (performance.now() < giveUpAt) {
    const value = await condition();
    if (value) return value;
    await sleep(10);
  }
  throw new Error(`Gave up waiting for ${what}`);
}
