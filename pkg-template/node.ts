export { fileJournal } from './journal/file-journal.ts';
export { fileCache } from './node/file-cache.ts';
export { saveTo } from './node/save-to.ts';
export { nodeTransport } from './node/transport.ts';
