// Time and chance. They are looked up at each call, so that fake timers can replace them.

export function monotonicNow(): number {
  // node:test can mock Date, but not performance.
  return 'isMock' in Date ? Date.now() : performance.now();
}

export function wallNow(): number {
  return Date.now();
}

export function random(): number {
  return Math.random();
}
