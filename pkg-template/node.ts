export { fileJournal } from './journal/file-journal.ts';
