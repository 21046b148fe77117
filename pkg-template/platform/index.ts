// What the core imports: src/js/platform.rs declares each of these. None of them decides anything.

export { abortAttempt, discardResponse, guardResponse, newController, timeoutError } from './bodies.ts';
export * from './causes.ts';
export * from './clocks.ts';
export * from './failures.ts';
export * from './headers.ts';
export { prepareRequest } from './outgoing.ts';
export { readRecord } from './reading.ts';
export * from './values.ts';
