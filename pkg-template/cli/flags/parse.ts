// The command line, and its help.

import { Command, CommanderError } from 'commander';
import { usageError } from '../failure.ts';
import * as values from './values.ts';

export interface DataFlag {
  flag: '--data' | '--data-binary' | '--json';
  value: string;
}

/** Times are in milliseconds. */
export interface Flags {
  output?: string;
  dumpHeader?: string;
  header?: string[];
  request?: string;
  /** All three kinds, in the order given. */
  bodyParts: DataFlag[];
  userAgent?: string;
  location?: boolean;
  fail?: boolean;
  silent?: boolean;
  showError?: boolean;
  writeOut?: string;
  proxy?: string;
  retry?: number;
  retryDelay?: number;
  retryMaxTime?: number;
  retryConnrefused?: boolean;
  retryAllErrors?: boolean;
  idempotencyKey?: boolean;
  connectTimeout?: number;
  maxTime?: number;
  limitRate?: number;
  rate?: number;
  splay?: number;
  concurrency?: number;
  journal?: string;
  failed?: string;
  outDir?: string;
  redis?: string;
}

export interface Invocation {
  isCollect: boolean;
  /** The URL, or the list's file. */
  target: string;
  flags: Flags;
}

const COLLECT_ONLY = ['--concurrency', '--journal', '--failed', '--out-dir', '--redis'];

const INTRODUCTION = `Fetches a URL as curl does, or every URL of a list, and retries without overloading the server.
LIST is a file, or - for standard input: one URL a line, NDJSON, or CSV with a url column.`;

const CLOSING = `
Environment:
  FORBEAR_RETRY and FORBEAR_RETRY_MAX_TIME are ceilings for those flags.
  http_proxy, https_proxy, all_proxy and no_proxy work as in curl.

Exit codes:
  URL      curl's (2 usage, 3 bad URL, 6 DNS, 7 connect, 22 HTTP error,
           28 timeout, 60 certificate), and 75 for "try later"
  collect  0 all ok, 75 a later run can repair some, 1 some failed, 2 usage

Examples:
  forbear -fsS --retry 5 -m 30 -o data.json https://example.com/data.json
  forbear collect urls.txt -o results.ndjson --journal run.journal`;

/** Gives `undefined` once it has printed the help or the version. */
export function parseArguments(args: string[]): Invocation | undefined {
  const bodyParts: DataFlag[] = [];
  const command = describeCommand(bodyParts);
  try {
    command.parse(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return undefined;
    throw usageError(explain(error));
  }
  const flags = { ...command.opts(), bodyParts } as Flags;
  const isCollect = command.args[0] === 'collect';
  const [target, ...more] = command.args.slice(isCollect ? 1 : 0);
  if (target === undefined) {
    throw usageError(
      `${isCollect ? 'collect needs a list, or - for standard input' : 'no URL given'}; see forbear --help`,
    );
  }
  if (more.length > 0) {
    throw usageError(
      isCollect ? 'collect takes one list' : 'give one URL, or put several in a file for forbear collect',
    );
  }
  const misplaced = command.options.find(
    (option) => COLLECT_ONLY.includes(option.long ?? '') && option.attributeName() in flags,
  );
  if (misplaced && !isCollect) throw usageError(`${misplaced.long} is only for forbear collect`);
  const references = [...bodyParts.map(({ value }) => value), ...(flags.header ?? []), flags.writeOut];
  if ([...references, isCollect && `@${target}`].filter((value) => value === '@-').length > 1) {
    throw usageError('standard input can be read only once');
  }
  return { isCollect, target, flags };
}

/** Commander quotes an unknown flag together with any value attached to it, which may be a password. */
function explain({ code, message }: CommanderError): string {
  if (code !== 'commander.unknownOption') return message.replace(/^error: /, '');
  const name = /'(--[\w.-]*|-.)/.exec(message)?.[1];
  const suggestion = /\(Did you mean (--[\w-]+)\?\)$/.exec(message)?.[1];
  return `${name} is not supported; ${suggestion ? `did you mean ${suggestion}?` : 'forbear --help lists the flags'}`;
}

function describeCommand(bodyParts: DataFlag[]): Command {
  const command = new Command('forbear')
    .usage('[options] URL\n       forbear collect LIST -o results.ndjson [options]')
    .description(INTRODUCTION)
    .addHelpText('after', CLOSING)
    .allowExcessArguments()
    .exitOverride()
    .configureOutput({ outputError: () => {} });
  const flag = (names: string, help: string, parse?: (text: string, name: string) => unknown): void => {
    const name = /--[\w-]+/.exec(names)?.[0] as string;
    if (parse) command.option(names, help, (text) => parse(text, name));
    else command.option(names, help);
  };
  const addToBody = (value: string, name: string): number => bodyParts.push({ flag: name as DataFlag['flag'], value });

  command.optionsGroup('The request:');
  flag('-X, --request <method>', 'use this method', values.methodFrom);
  command.option('-H, --header <header>', "send 'Name: value', or remove 'Name:'", appended);
  flag('-d, --data <data>', 'POST form data; @FILE reads it, without line ends', addToBody);
  flag('--data-binary <data>', 'POST data; @FILE reads it as it is', addToBody);
  flag('--json <data>', 'POST JSON; @FILE reads it', addToBody);
  flag('-A, --user-agent <name>', 'send this User-Agent');
  flag('-L, --location', 'follow redirects');
  flag('-x, --proxy <url>', 'use this HTTP or HTTPS proxy');

  command.optionsGroup('Output:');
  flag('-o, --output <file>', 'write to this file instead of standard output', values.fileNameFrom);
  flag('-D, --dump-header <file>', 'write the response headers to this file, or -', values.fileNameFrom);
  flag('-w, --write-out <format>', "print this afterwards, such as '%{http_code}\\n'");
  flag('-f, --fail', 'exit 22 on an HTTP error, without its body');
  flag('-s, --silent', 'print no messages');
  flag('-S, --show-error', 'print errors despite -s');

  command.optionsGroup('Retries and limits:');
  flag('--retry <count>', 'retries after the first attempt (default: 3)', values.retriesFrom);
  flag('--retry-delay <seconds>', 'wait this long, not a growing random time', values.delayFrom);
  flag('--retry-max-time <seconds>', 'stop retrying after this (collect: 60)', values.timeLimitFrom);
  flag('--retry-connrefused', 'retry a refused connection too');
  flag('--retry-all-errors', 'retry every error, except a block such as 403');
  flag('--idempotency-key', 'send a random key, so a POST may be retried');
  flag('--connect-timeout <seconds>', 'limit the time to connect', values.timeLimitFrom);
  flag('-m, --max-time <seconds>', 'limit each attempt, its body included', values.timeLimitFrom);
  flag('--limit-rate <speed>', 'limit bytes a second, such as 200K or 1M', values.speedFrom);
  flag('--rate <rate>', 'limit requests to each host, such as 5/s or 90/m', values.rateFrom);
  flag('--splay <seconds>', 'first wait a random time, up to this long', values.delayFrom);

  command.optionsGroup('For collect:');
  flag('--journal <file>', 'record progress; a rerun fetches only the rest', values.fileNameFrom);
  flag('--failed <file>', 'list the failed items in this file', values.fileNameFrom);
  flag('--out-dir <folder>', 'save each body as a file in this folder', values.fileNameFrom);
  flag('--concurrency <count>', 'requests at once, at most 8 a host (default: 32)', values.concurrencyFrom);
  flag('--redis <url>', "share each host's limits with other processes");

  command.optionsGroup('Other:');
  return command
    .version(`forbear ${PACKAGE_VERSION}`, '-V, --version', 'print the version')
    .helpOption('-h, --help', 'print this help');
}

function appended(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}
