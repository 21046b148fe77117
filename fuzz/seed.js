// Writes each fuzz target's first corpus, from the cases in vectors/.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createClient } from '../pkg/index.js';

/** The present of vectors/. */
const NOW = 1_768_478_400_000;

/** @type {(name: string) => any[]} */
const cases = (name) => JSON.parse(readFileSync(new URL(`../vectors/${name}.json`, import.meta.url), 'utf8')).cases;

/** @type {(testCase: { headers: object }) => string} */
const headerLines = ({ headers }) =>
  Object.entries(headers)
    .map(([name, value]) => `${name}:${value}\n`)
    .join('');

/** @type {(error: any) => string[]} */
const links = (error) => (error ? [[error.name, error.code, error.message].join('\t'), ...links(error.cause)] : []);

/** What a client stores after some successes and then failures. @type {(status: number, headers?: object) => Promise<string[]>} */
async function storedStates(status, headers) {
  const states = [];
  async function exchange(_key, write) {
    const written = write?.expected === (states.at(-1) ?? null);
    if (written) states.push(write.value);
    return { written, value: states.at(-1) ?? null, now: NOW };
  }
  let requests = 0;
  const fetch = async () => new Response(null, { status: requests++ < 3 ? 200 : status, headers });
  const client = createClient({ store: { exchange }, fetch, attempts: 1, budgetMs: 50 });
  for (let call = 0; call < 15; call++) await client.request('http://127.0.0.1/');
  return states;
}

const [hints, limits] = [cases('wait-hints'), cases('rate-limits')];
const answers = [[429], [503], [503, { 'retry-after': '5' }], ...limits.map(({ headers }) => [429, headers])];
const seeds = {
  stored_state: (await Promise.all(answers.map((answer) => storedStates(...answer)))).flat(),
  wait_hint: hints.map(headerLines),
  date: [...hints, ...limits].flatMap(({ headers }) => Object.values(headers)).filter((value) => value.includes(':')),
  rate_limit: limits.map(headerLines),
  error_chain: cases('fetch-errors').map(({ error }) => links(error).join('\n')),
  range: ['etag:"1"', 'date:Thu, 15 Jan 2026 12:00:00 GMT\nlast-modified:Thu, 15 Jan 2026 11:00:00 GMT'].map(
    (validator) => `${validator}\ncontent-length:9\n\n${validator}\ncontent-range:bytes 5-8/9\ncontent-length:4`,
  ),
  page_text: [
    '{"error":{"details":[{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"45.5s"}]}}',
    'You have exceeded a secondary rate limit',
    '/app/shop/%7Ehelp/\nshop/\n%7Ehelp/',
  ],
  robots: [
    '/a?to=%2Fb\nbot/1.0\nUser-agent: bot\nDisallow: /*?to=/b$\nAllow: /%61 # why\nCrawl-delay: 0.5\nSitemap: /map.xml\n',
    'https://example.com/ä\nMozilla/5.0 (compatible; bot)\nUser-agent: *\r\nDisallow /ä\r\n',
    '/A/AB?B\nA*B*B$\n',
  ],
};

for (const [target, inputs] of Object.entries(seeds)) {
  const folder = new URL(`corpus/${target}/`, import.meta.url);
  mkdirSync(folder, { recursive: true });
  for (const [index, input] of inputs.entries()) writeFileSync(new URL(`seed-${index}`, folder), input);
}
