// Assertions that need nothing from the runtime.

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function check(condition, message) {
  if (!condition) throw new Error(message);
}

const sorted = (_key, value) =>
  value?.constructor === Object
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** Compares as JSON, in any order of keys. */
export function equal(actual, expected, label = 'value') {
  const [got, wanted] = [actual, expected].map((value) => JSON.stringify(value, sorted));
  check(got === wanted, `${label}: expected ${wanted}, got ${got}`);
}

/** Compares only the fields that `expected` has. */
export function like(actual, expected, label) {
  equal(Object.fromEntries(Object.keys(expected).map((key) => [key, actual?.[key]])), expected, label);
}

/** What a promise rejects with. */
export function rejection(promise) {
  return promise.then(
    () => check(false, 'expected a rejection'),
    (error) => error,
  );
}

/** Polls until `condition` gives something truthy. The limit is far beyond what a busy machine needs. */
export async function eventually(condition, what) {
  for (const giveUpAt = Date.now() + 15_000; Date.now() < giveUpAt; await sleep(20)) {
    const found = await condition();
    if (found) return found;
  }
  throw new Error(`gave up waiting until ${what}`);
}
