// The page posts its results, so a browser needs no driver.
import { runSuite } from '../suite.js';

let printed = '';
addEventListener('error', ({ error }) => {
  printed += `${error}\n`;
});
const results = await runSuite(await (await fetch('/settings')).json());
await fetch('/report', { method: 'POST', body: JSON.stringify({ results, printed }) });
