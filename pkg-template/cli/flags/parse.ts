// The command line, and its help.

import { Command, CommanderError } from 'commander';
import { usageError } from '../failure.ts';
import { checkCombinations, type Form } from './combinations.ts';
import { wayAround } from './unsupported.ts';
import * as values from './values.ts';

export interface DataFlag {
  flag: '--data' | '--data-binary' | '--data-raw' | '--data-urlencode' | '--json';
  value: string;
}

export interface FormFlag {
  flag: '--form' | '--form-string';
  value: string;
}

/** Times are in milliseconds. */
export interface Flags {
  /** The last -o. */
  output?: string;
  /** Every -o, and `null` for each -O, in the order given. */
  outputs: (string | null)[];
  outputDir?: string;
  createDirs?: boolean;
  continueAt?: boolean;
  include?: boolean;
  verbose?: boolean;
  progressMeter: boolean;
  dumpHeader?: string;
  header?: string[];
  request?: string;
  head?: boolean;
  get?: boolean;
  /** All kinds, in the order given. */
  bodyParts: DataFlag[];
  formParts: FormFlag[];
  uploadFile?: string[];
  user?: string;
  oauth2Bearer?: string;
  referer?: string;
  cookie?: string[];
  cookieJar?: string;
  compressed?: boolean;
  url?: string[];
  userAgent?: string;
  location?: boolean;
  maxRedirs?: number;
  /** Also set by --fail-with-body. */
  fail?: boolean;
  failWithBody?: boolean;
  failEarly?: boolean;
  silent?: boolean;
  showError?: boolean;
  writeOut?: string;
  proxy?: string;
  noproxy?: string;
  proxytunnel?: boolean;
  cacert?: string;
  insecure?: boolean;
  publicOnly?: boolean;
  'http1.1'?: boolean;
  retry?: number;
  retryDelay?: number;
  retryMaxTime?: number;
  retryConnrefused?: boolean;
  retryAllErrors?: boolean;
  idempotencyKey?: boolean;
  connectTimeout?: number;
  maxTime?: number;
  maxFilesize?: number;
  speedLimit?: number;
  speedTime?: number;
  limitRate?: number;
  rate?: number;
  splay?: number;
  concurrency?: number;
  perHost?: number | 'auto';
  wait?: boolean;
  /** No flag limits the wait for an answer, so the client's default does, which follows the host. */
  followsHost?: boolean;
  journal?: string;
  failed?: string;
  outDir?: string;
  redis?: string;
  queue?: string;
  fullUrls?: boolean;
  cache?: string;
  urlColumn?: string | number;
  names?: 'id' | 'path';
  robots?: boolean;
  next?: boolean;
  refresh?: boolean;
  depth?: number;
  maxPages?: number;
  /** crawl's --include. Elsewhere that name is curl's. */
  includePaths?: string[];
  exclude?: string[];
}

/** The flags whose order counts across their names. */
type Sequences = Pick<Flags, 'outputs' | 'bodyParts' | 'formParts'>;

export interface Invocation {
  form: Form;
  /** The URLs, or the list. Only a `collect` that joins a shared list has none. */
  targets: string[];
  flags: Flags;
}

const INTRODUCTION = `Fetches a URL as curl does, every URL of a list, or a whole site, and retries without overloading the server.
LIST is a file, or - for standard input: one URL a line, CSV, NDJSON, a JSON array or a sitemap. It may be a sitemap's URL.`;

const CLOSING = `
Environment:
  FORBEAR_RETRY and FORBEAR_RETRY_MAX_TIME are ceilings for those flags.
  http_proxy, https_proxy, all_proxy and no_proxy work as in curl,
  and so do CURL_CA_BUNDLE and SSL_CERT_FILE.

Exit codes:
  URL      curl's (2 usage, 3 bad URL, 6 DNS, 7 connect, 22 HTTP error,
           28 timeout, 60 certificate), and 75 for "try later"
  collect  0 all ok, 75 a later run can repair some, 1 some failed, 2 usage
  crawl    as collect

Examples:
  forbear -fsS --retry 5 -m 30 -o data.json https://example.com/data.json
  forbear collect urls.txt -o results.ndjson --journal run.journal
  forbear crawl https://example.com/docs/ --out-dir docs`;

const MISSING_TARGET: Record<Form, string> = {
  single: 'no URL given',
  collect: 'collect needs a list, or - for standard input',
  crawl: 'crawl needs a URL to start at',
};

/** Gives `undefined` once it has printed the help or the version. */
export function parseArguments(args: string[]): Invocation | undefined {
  // --include takes a value only in a crawl. If flags come before that word, it takes a second pass.
  let parsed = parseAs(args, args[0] === 'crawl');
  if (args[0] !== 'crawl' && parsed?.command.args[0] === 'crawl') parsed = parseAs(args, true);
  if (!parsed) return undefined;
  const { command, flags } = parsed;
  const [word] = command.args;
  const form = word === 'collect' || word === 'crawl' ? word : 'single';
  const given = command.options.filter((option) => command.getOptionValueSource(option.attributeName()) === 'cli');
  checkCombinations(
    given.map(({ long, short }) => (long ?? short) as string),
    form,
  );
  if (flags.failWithBody) flags.fail = true;
  const [target, ...more] = form === 'single' ? inOrderOf(args, command.args, flags.url ?? []) : command.args.slice(1);
  if (target === undefined && form === 'collect' && flags.queue !== undefined) return { form, targets: [], flags };
  if (target === undefined) throw usageError(`${MISSING_TARGET[form]}; see forbear --help`);
  if (form === 'collect' && more.length > 0) throw usageError('collect takes one list');
  return { form, targets: [target, ...more], flags };
}

function parseAs(args: string[], isCrawl: boolean): { command: Command; flags: Flags } | undefined {
  const sequences: Sequences = { outputs: [], bodyParts: [], formParts: [] };
  const command = describeCommand(sequences, isCrawl);
  try {
    command.parse(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return undefined;
    throw usageError(explain(error));
  }
  // Commander takes curl's -4 for a negative number.
  const digitFlag = command.args.find((operand) => /^-[\d.]/.test(operand) && !args.includes('--'));
  if (digitFlag) throw usageError(unsupported(digitFlag.slice(0, 2)));
  const options = command.opts();
  const crawlOnly = isCrawl && { include: undefined, includePaths: options.include };
  return { command, flags: { ...options, ...crawlOnly, ...sequences } as Flags };
}

/** Commander keeps the values of --url apart from the other URLs. */
function inOrderOf(args: string[], operands: string[], named: string[]): string[] {
  const [first, second] = [[...operands], [...named]];
  return args.flatMap((arg, at) => {
    const isNamed = arg === `--url=${second[0]}` || (args[at - 1] === '--url' && arg === second[0]);
    return (isNamed ? second.shift() : arg === first[0] ? first.shift() : undefined) ?? [];
  });
}

/** Commander quotes an unknown flag together with any value attached to it, which may be a password. */
function explain({ code, message }: CommanderError): string {
  if (code !== 'commander.unknownOption') return message.replace(/^error: /, '');
  const name = /'(--[\w.-]*|-.)/.exec(message)?.[1];
  const suggestion = /\(Did you mean (--[\w-]+)\?\)$/.exec(message)?.[1];
  return unsupported(name ?? '', suggestion);
}

function unsupported(name: string, suggestion?: string): string {
  const advice = wayAround(name) ?? (suggestion && `did you mean ${suggestion}?`);
  return `${name} is not supported; ${advice ?? 'use curl for a request that needs it (forbear --help lists the flags)'}`;
}

function describeCommand({ outputs, bodyParts, formParts }: Sequences, isCrawl: boolean): Command {
  const command = new Command('forbear')
    .usage(
      '[options] URL...\n       forbear collect LIST -o results.ndjson [options]\n       forbear crawl URL... --out-dir FOLDER [options]',
    )
    .description(INTRODUCTION)
    .addHelpText('after', CLOSING)
    .allowExcessArguments()
    .exitOverride()
    .configureOutput({ outputError: () => {} });
  const flag = (names: string, help: string, parse?: (text: string, name: string) => unknown): void => {
    const name = /--[\w.-]+/.exec(names)?.[0] as string;
    if (parse) command.option(names, help, (text) => parse(text, name));
    else command.option(names, help);
  };
  const addToBody = (value: string, name: string): number => bodyParts.push({ flag: name as DataFlag['flag'], value });
  const addToForm = (value: string, name: string): number => formParts.push({ flag: name as FormFlag['flag'], value });
  const addOutput = (text: string, name: string): string => {
    outputs.push(values.fileNameFrom(text, name));
    return text;
  };
  command.on('option:remote-name', () => outputs.push(null));

  command.optionsGroup('The request:');
  command.option('--url <url>', 'fetch this URL too', appended);
  flag('-X, --request <method>', 'use this method', values.methodFrom);
  flag('-I, --head', 'ask for the headers only, and print them');
  command.option('-H, --header <header>', "send 'Name: value', or remove 'Name:'", appended);
  flag('-d, --data <data>', 'POST form data; @FILE reads it, without line ends', addToBody);
  flag('--data-binary <data>', 'POST data; @FILE reads it as it is', addToBody);
  flag('--data-raw <data>', 'POST data, even if it begins with @', addToBody);
  flag('--data-urlencode <data>', 'POST NAME=TEXT or NAME@FILE, encoded', addToBody);
  flag('--json <data>', 'POST JSON; @FILE reads it', addToBody);
  flag('-G, --get', "put the data in the URL's query instead");
  flag('-F, --form <field>', 'POST a multipart NAME=TEXT or NAME=@FILE', addToForm);
  flag('--form-string <field>', 'the same, with the text as it is', addToForm);
  command.option('-T, --upload-file <file>', 'PUT this file, or - for standard input', appended);
  flag('-u, --user <user:password>', 'use Basic authentication', values.userFrom);
  flag('--oauth2-bearer <token>', 'send this bearer token');
  command.option('-b, --cookie <data|file>', "send 'NAME=VALUE', or the cookies in a file", appended);
  flag('-c, --cookie-jar <file>', 'write the cookies to this file at the end', values.fileNameFrom);
  flag('-e, --referer <url>', "send this Referer; ';auto' follows redirects");
  flag('-A, --user-agent <name>', 'send this User-Agent');
  flag('-L, --location', 'follow redirects');
  flag('--max-redirs <count>', 'follow at most this many (default: 50)', values.redirectsFrom);
  flag('--compressed', 'ask for compression and decode it, as collect does');

  command.optionsGroup('The connection:');
  flag('-x, --proxy <url>', 'use this HTTP or HTTPS proxy');
  flag('--noproxy <hosts>', 'reach these hosts without the proxy');
  flag('-p, --proxytunnel', 'send plain HTTP through a tunnel too');
  flag('--cacert <file>', 'trust only the certificates in this file', values.fileNameFrom);
  flag('-k, --insecure', 'accept any certificate');
  flag('--public-only', 'refuse loopback, private and other special addresses');
  flag('--http1.1', 'do not use HTTP/2');

  command.optionsGroup('Output:');
  flag('-o, --output <file>', 'write to this file instead of standard output', addOutput);
  flag('-O, --remote-name', "write to a file named as the URL's path ends");
  flag('--output-dir <folder>', 'put the files of -o and -O in this folder', values.fileNameFrom);
  flag('--create-dirs', "create the output's folders");
  flag('-C, --continue-at <->', 'continue a download that broke off', values.continuationFrom);
  flag(isCrawl ? '-i' : '-i, --include', 'write the response headers before the body');
  flag('-D, --dump-header <file>', 'write the response headers to this file, or -', values.fileNameFrom);
  flag('-w, --write-out <format>', "print this afterwards, such as '%{http_code}\\n'");
  flag('-f, --fail', 'exit 22 on an HTTP error, without its body');
  flag('--fail-with-body', 'the same, with its body');
  flag('--fail-early', 'stop at the first URL that fails');
  flag('-v, --verbose', 'print the headers sent and received, without secrets');
  flag('--no-progress-meter', 'show no progress');
  flag('-s, --silent', 'print no messages');
  flag('-S, --show-error', 'print errors despite -s');

  command.optionsGroup('Retries and limits:');
  flag('--retry <count>', 'retries after the first attempt (default: 3)', values.retriesFrom);
  flag('--retry-delay <seconds>', 'wait this long, not a growing random time', values.delayFrom);
  flag('--retry-max-time <seconds>', 'a deadline for each URL, its waits included', values.timeLimitFrom);
  flag('--wait', 'wait for a host however long it asks');
  flag('--retry-connrefused', 'retry a refused connection too');
  flag('--retry-all-errors', 'retry every error, except a block such as 403');
  flag('--idempotency-key', 'send a random key, so a POST may be retried');
  flag('--connect-timeout <seconds>', 'limit the time to connect', values.timeLimitFrom);
  flag('-m, --max-time <seconds>', 'limit each attempt, its body included', values.timeLimitFrom);
  flag('--max-filesize <bytes>', 'refuse a larger body, such as 200K or 1M', values.sizeFrom);
  flag('-Y, --speed-limit <speed>', 'end an attempt with fewer bytes a second', values.leastSpeedFrom);
  flag('-y, --speed-time <seconds>', 'for this long (default: 30; collect: 20)', values.timeLimitFrom);
  flag('--limit-rate <speed>', 'limit bytes a second, such as 200K or 1M', values.speedFrom);
  flag('--rate <rate>', 'limit requests to each host, such as 5/s or 90/m', values.rateFrom);
  flag('--splay <seconds>', 'first wait a random time, up to this long', values.delayFrom);

  command.optionsGroup('For collect and crawl:');
  flag('--journal <file>', 'record progress; a rerun fetches only the rest', values.fileNameFrom);
  flag('--failed <file>', 'list the failed items in this file', values.fileNameFrom);
  flag('--out-dir <folder>', 'save each body as a file in this folder', values.fileNameFrom);
  flag('--concurrency <count>', 'requests at once, over all hosts (default: 32)', values.countFrom);
  flag('--per-host <count>', 'the most at once to a host, or auto (default: 8)', values.perHostFrom);
  flag('--cache <folder>', 'keep each page here, and never fetch it again', values.fileNameFrom);
  flag('--redis <url>', "share each host's limits with other processes");
  flag('--queue <name>', 'share the work too, as a list of this name in that Redis');
  flag('--full-urls', 'keep query strings in results, failures and messages');
  flag('--names <id|path>', 'name those files by id, or as crawl does by path', values.namingFrom);
  flag('--refresh', "ask again for the journal's items, and fetch what has changed");
  flag('--max-pages <count>', 'for a crawl, or for each item under --next (default: 10000)', values.countFrom);

  command.optionsGroup('For collect:');
  flag('--robots', 'obey robots.txt, as crawl does');
  flag('--next', 'follow each Link header\'s rel="next"');
  flag('--url-column <name>', 'the column of URLs, by name or number; 0 is the line', values.columnFrom);

  command.optionsGroup('For crawl:');
  flag('--depth <count>', 'follow this many links from the start (default: 100)', values.retriesFrom);
  const patterns = (name: string) => (text: string, earlier?: string[]) =>
    appended(values.patternFrom(text, name), earlier);
  command.option(
    '--exclude <pattern>',
    "leave out paths such as /blog/ or '*.pdf$'; --include keeps only such",
    patterns('--exclude'),
  );
  if (isCrawl) command.option('--include <pattern>', 'follow only links to such paths', patterns('--include'));

  command.optionsGroup('Other:');
  flag('--http2', 'accepted; it is the default');
  flag('-g, --globoff', 'accepted; URLs never have patterns');
  flag('-q, --disable', 'accepted; no settings file is read');
  flag('-#, --progress-bar', 'accepted; progress is a bar');
  return command
    .version(`forbear ${PACKAGE_VERSION}`, '-V, --version', 'print the version')
    .helpOption('-h, --help', 'print this help');
}

function appended(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}
