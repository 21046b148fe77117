// Writes each fuzz target's first corpus, from the cases in vectors/.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';

/** @type {(name: string) => any[]} */
const cases = (name) => JSON.parse(readFileSync(new URL(`../vectors/${name}.json`, import.meta.url), 'utf8')).cases;

/** @type {(testCase: { headers: object }) => string} */
const headerLines = ({ headers }) =>
  Object.entries(headers)
    .map(([name, value]) => `${name}:${value}\n`)
    .join('');

/** @type {(error: any) => string[]} */
const links = (error) => (error ? [[error.name, error.code, error.message].join('\t'), ...links(error.cause)] : []);

const [hints, limits] = [cases('wait-hints'), cases('rate-limits')];
const seeds = {
  wait_hint: hints.map(headerLines),
  date: [...hints, ...limits].flatMap(({ headers }) => Object.values(headers)).filter((value) => value.includes(':')),
  rate_limit: limits.map(headerLines),
  error_chain: cases('fetch-errors').map(({ error }) => links(error).join('\n')),
};

for (const [target, inputs] of Object.entries(seeds)) {
  const folder = new URL(`corpus/${target}/`, import.meta.url);
  mkdirSync(folder, { recursive: true });
  for (const [index, input] of inputs.entries()) writeFileSync(new URL(`seed-${index}`, folder), input);
}
