// Collects a troublesome catalog, then repairs what failed. Run it with `npm start`.

import { ContentError, createClient } from 'forbear';
import { startCatalog } from './server.js';

const catalog = await startCatalog();

/** @type {(url: string) => string} */
const pathOf = (url) => new URL(url).pathname;

const client = createClient({
  userAgent: 'catalog-example/1.0',
  onEvent(event) {
    if (event.type !== 'retry') return;
    console.log(
      `  retry ${pathOf(event.url)}: ${event.status} on attempt ${event.attempt}, waiting ${event.waitMs} ms`,
    );
  },
});

/** @type {(response: Response) => Promise<string>} */
async function readSku(response) {
  const part = await response.json();
  if (!part.sku) throw new ContentError('the part has no sku');
  return part.sku;
}

// `fileJournal(path)` from 'forbear/node' would outlive the process.
const journal = new Map();
const rows = new Map(catalog.urls.map((url) => [url, { attempts: 0, result: '' }]));

/** @type {(title: string) => Promise<void>} */
async function collect(title) {
  console.log(title);
  for await (const { item, ok, value, outcome } of client.collect(catalog.urls, { read: readSku, journal })) {
    const { reason, status, attempts, nextEligibleAt } = outcome;
    const later = nextEligibleAt ? `, try again in ${Math.round((nextEligibleAt - Date.now()) / 60_000)} min` : '';
    const result = ok ? value : `${reason} (${status})${later}`;
    rows.set(item, { attempts: rows.get(item).attempts + attempts, result });
    if (!ok) console.log(`  failed ${pathOf(item)}: ${result}`);
  }
}

await collect('First run');
await collect('\nRepair run, with the same journal');
catalog.close();

console.log(`\n${'page'.padEnd(18)}attempts  result`);
for (const [url, { attempts, result }] of rows)
  console.log(`${pathOf(url).padEnd(18)}${String(attempts).padStart(8)}  ${result}`);
const { attempts, results, skipped } = client.stats();
console.log(`\n${results} records from ${attempts} requests. The repair run skipped ${skipped} pages that were done.`);
