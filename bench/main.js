// Runs the sections named on the command line, and puts each one's tables into docs/benchmarks.md.
// A section is NAME.js, whose `measure(options)` gives Markdown.

import { parseArgs } from 'node:util';
import { conditions, writeSection } from './support/report.js';

const DEFAULT_SECTIONS = [
  'scenarios',
  'throughput',
  'command',
  'overhead',
  'memory',
  'size',
  'startup',
  'collect',
  'fleet',
];
const SECTIONS = [...DEFAULT_SECTIONS, 'soak', 'crawl', 'wide', 'shared-list'];

const USAGE = `Usage: npm run bench -- [SECTION…] [OPTION…]

Sections: ${DEFAULT_SECTIONS.join(', ')}, and only when named, soak, crawl, wide and shared-list.

Under another Node than 24, it fetches that with micromamba. Run it on a machine that is doing nothing else.

  --print        only print the results, and leave docs/ as it is
  --repeat N     scenarios: run forbear N times, and give the median
  --trace DIR    scenarios: save the requests that each server saw
  --alone        scenarios: run forbear without its peers (implies --print)
  --only WORD    scenarios, throughput and wide: run those whose key has WORD (implies --print)
  --minutes N    soak: run for N minutes (implies --print)`;

/** @typedef {{ print: boolean, alone?: boolean, only?: string, repeat?: number, trace?: string, minutes?: number }} Options */

/** @returns {{ names: string[], options: Options }} */
function readArguments() {
  const [flag, text] = [{ type: 'boolean' }, { type: 'string' }];
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: { print: flag, alone: flag, only: text, repeat: text, trace: text, minutes: text },
  });
  const unknown = positionals.find((name) => !SECTIONS.includes(name));
  if (unknown) throw new Error(`There is no section named ${unknown}`);
  const options = { ...values, print: ['print', 'alone', 'only', 'minutes'].some((name) => name in values) };
  for (const name of ['repeat', 'minutes'].filter((name) => name in values)) {
    options[name] = Number(values[name]);
    if (!(options[name] > 0)) throw new Error(`--${name} must be a positive number`);
  }
  return { names: positionals.length > 0 ? positionals : DEFAULT_SECTIONS, options };
}

let command;
try {
  command = readArguments();
} catch (error) {
  console.error(`${error.message}\n\n${USAGE}`);
  process.exit(2);
}

for (const name of command.names) {
  console.error(`\n${name}…`);
  try {
    const { measure, packages } = await import(`./${name}.js`);
    const markdown = `${await measure(command.options)}\n\n${conditions(packages)}`;
    console.log(`\n${markdown}`);
    if (!command.options.print) writeSection(name, markdown);
  } catch (error) {
    console.error(`${name} failed, and its table is unchanged:`, error);
    process.exitCode = 1;
  }
}
