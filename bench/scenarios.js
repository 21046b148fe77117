// Records delivered, requests sent and time taken against servers in trouble, beside the peers.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { drawChart } from './scenarios/chart.js';
import { BUDGET_MS } from './scenarios/clients.js';
import { SCENARIOS } from './scenarios/list.js';
import { runScenario } from './scenarios/run.js';
import { nginxVersion } from './support/nginx.js';
import { median, number, percent, table, target } from './support/report.js';

/**
 * @typedef {import('./scenarios/run.js').Figures} Figures
 * @typedef {import('./scenarios/list.js').Scenario} Scenario
 * @typedef {{ scenario: Scenario, typical: Map<string, Figures>, worst: Figures }} Measured
 */

export const packages = ['ky', 'got', 'undici', 'cockatiel', 'express-rate-limit'];

const PEERS = ['ky', 'got', 'undici', 'cockatiel'];
/** A timer cannot fire exactly at the deadline. */
const TIMER_SLACK_MS = 50;

/** @type {(runs: Figures[], pick: (values: number[], key: string) => number) => Figures} */
function combine(runs, pick) {
  const valuesOf = (key) => runs.map((run) => run[key]);
  return Object.fromEntries(Object.keys(runs[0]).map((key) => [key, pick(valuesOf(key), key)]));
}

/** @type {(scenario: Scenario, options: import('./main.js').Options) => Promise<Measured>} */
async function measureScenario(scenario, { alone, repeat = 1, trace }) {
  const isOurs = (client) => client === 'forbear' || client === 'retryGet';
  const clients = ['forbear', ...PEERS, ...(scenario.alsoRun ?? [])].filter((client) => !alone || isOurs(client));
  const runs = new Map(clients.map((client) => [client, []]));
  for (const [client, list] of runs) {
    while (list.length < (isOurs(client) ? repeat : 1)) {
      const { figures, requests } = await runScenario(scenario, client);
      list.push(figures);
      console.error(`  ${scenario.key}, ${client}: ${cells(figures).join(', ')}`);
      if (trace) saveTrace(trace, `${scenario.key}-${client}-${list.length}.tsv`, requests);
    }
  }
  return {
    scenario,
    typical: new Map(clients.map((client) => [client, combine(runs.get(client), median)])),
    worst: combine(runs.get('forbear'), (values, key) => (key === 'delivered' ? Math.min : Math.max)(...values)),
  };
}

/** @type {(folder: string, name: string, requests: import('./support/origin.js').SeenRequest[]) => void} */
function saveTrace(folder, name, requests) {
  // npm runs scripts from the package's folder, and keeps the caller's here.
  const path = resolve(process.env.INIT_CWD ?? '.', folder);
  mkdirSync(path, { recursive: true });
  const lines = requests.map(({ at, status, path }) => `${at - requests[0].at}\t${status}\t${path}\n`);
  writeFileSync(join(path, name), lines.join(''));
}

/** @type {(figures: Figures) => string[]} */
const cells = ({ delivered, perJob, seconds }) => [percent(delivered), number(perJob, 3), `${number(seconds, 2)} s`];

/** Each target is judged on the worst run. @type {(measured: Measured, repeated: boolean) => string[]} */
function targetRow({ scenario: { title, targets, pauseMs }, typical, worst }, repeated) {
  const seconds = targets.seconds ?? targets.timesRetryGet * typical.get('retryGet')?.seconds;
  const timeLimit = targets.seconds ? `${seconds} s` : `${targets.timesRetryGet} × retryGet (${number(seconds, 2)} s)`;
  const verdicts = [
    targets.delivered
      ? target(
          `${targets.delivered < 1 ? '≥ ' : ''}${percent(targets.delivered)}`,
          worst.delivered >= targets.delivered,
        )
      : target('an outcome for each', worst.withoutOutcome === 0),
    pauseMs
      ? target(`≤ ${targets.perJob}, none in the pause`, worst.perJob <= targets.perJob && worst.inPause === 0)
      : target(`≤ ${targets.perJob}`, worst.perJob <= targets.perJob),
    seconds
      ? target(`≤ ${timeLimit}`, worst.seconds <= seconds)
      : target('each job within its budget', worst.slowestJobMs <= BUDGET_MS + TIMER_SLACK_MS),
  ];
  const figures = cells(typical.get('forbear')).map((cell, at) => (repeated ? `${cell} (${cells(worst)[at]})` : cell));
  return [title, ...figures.flatMap((figure, at) => [figure, verdicts[at]])];
}

/** @type {(measured: Measured) => string[][]} */
function peerRows({ scenario, typical }) {
  const ours = typical.get('forbear');
  return [...typical].map(([client, figures], index) => {
    const wins = [
      figures.delivered > ours.delivered,
      figures.perJob < ours.perJob,
      figures.seconds < 0.99 * ours.seconds,
    ];
    const [delivered, perJob, time] = cells(figures).map((cell, at) => (wins[at] ? `**${cell}**` : cell));
    const inPause = scenario.pauseMs ? ` (${figures.inPause} in the pause)` : '';
    return [index === 0 ? scenario.title : '', client, delivered, perJob + inPause, time];
  });
}

/** @type {(options: import('./main.js').Options) => Promise<string>} */
export async function measure(options) {
  const chosen = SCENARIOS.filter(({ key }) => key.includes(options.only ?? ''));
  if (chosen.length === 0)
    throw new Error(`--only must be part of one of: ${SCENARIOS.map(({ key }) => key).join(', ')}`);
  const nginx = chosen.some(({ key }) => key.startsWith('nginx')) ? ` nginx is ${nginxVersion()}.` : '';
  const results = [];
  for (const scenario of chosen) results.push(await measureScenario(scenario, options));

  if (!options.print) {
    const rowsOf = (typical) => [...typical].filter(([client]) => client !== 'retryGet');
    const panels = results.map(({ scenario, typical }) => ({ title: scenario.title, rows: rowsOf(typical) }));
    writeFileSync(new URL('../docs/delivery.svg', import.meta.url), drawChart(panels));
  }

  const repeated = options.repeat > 1;
  const parts = [
    `forbear against its targets, ${repeated ? `as the median (and worst) of ${options.repeat} runs` : 'in one run'}.${nginx}`,
    table(
      ['scenario', 'delivered', 'target', 'requests per job', 'target', 'time', 'target'],
      results.map((measured) => targetRow(measured, repeated)),
    ),
  ];
  if (!options.alone) {
    parts.push(
      "Beside one run of each peer. A figure in bold beats forbear's (a time, by more than 1%).",
      table(['scenario', 'client', 'delivered', 'requests per job', 'time'], results.flatMap(peerRows)),
    );
  }
  return parts.join('\n\n');
}
