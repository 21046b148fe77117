export { extensionJournal } from './extension/journal.ts';
export { extensionStore } from './extension/store.ts';
