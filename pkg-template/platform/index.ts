// What the core imports: src/js/platform.rs declares each of these. None of them decides anything.

export { abortAttempt, discardResponse, guardResponse, newController, timeoutError } from './bodies.ts';
export { prepareRequest } from './outgoing.ts';
export { readRecord } from './reading.ts';
export { describeError, headerLines, learnHeaderNames } from './responses.ts';
export * from './values.ts';
