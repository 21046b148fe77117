import { runSuite } from '../suite.js';

let printed = '';
addEventListener('error', ({ error }) => {
  printed += `${error}\n`;
});
globalThis.run = async (settings) => ({ results: await runSuite(settings), printed });
