// Checks the URLs given as arguments, and tells a dead link from a host that is only busy.
//
//   deno run --allow-net examples/deno/check-links.ts URL…

import { createClient, type Outcome } from 'forbear';

function verdict({ reason, category, nextEligibleAt }: Outcome): string {
  if (reason === 'ok') return 'alive';
  if (nextEligibleAt === null) return `dead (${category})`;
  return `unsure (${category ?? reason}), try again after ${new Date(nextEligibleAt).toISOString()}`;
}

if (Deno.args.length === 0) {
  console.error('usage: check-links.ts URL…');
  Deno.exit(2);
}

const client = createClient({ userAgent: 'check-links/1.0', budgetMs: 15_000 });

// A `read` that leaves the body alone saves downloading it.
for await (const { item, ok, outcome } of client.collect(Deno.args, { read: () => null })) {
  console.log(`${item}\t${verdict(outcome)}`);
  if (!ok) Deno.exitCode = 1;
}

const { results, operations, attempts } = client.stats();
console.log(`${results} of ${operations} alive, in ${attempts} requests`);
