// Flags that are refused together, or in one form of the command.

import { usageError } from '../failure.ts';
import { wayAround } from './unsupported.ts';

export type Form = 'single' | 'collect' | 'crawl';

const ONLY_FOR: [forms: Form[], flags: string][] = [
  [
    ['collect', 'crawl'],
    '--concurrency --per-host --journal --failed --out-dir --cache --redis --queue --full-urls --names --refresh --robots --max-pages',
  ],
  [['collect'], '--url-column --next'],
  [['crawl'], '--depth --exclude'],
];

/** With what a list does instead. */
const NOT_FOR_COLLECT: Record<string, string> = {
  '--url': 'put the URL in the list',
  '--remote-name': 'use --out-dir',
  '--output-dir': 'use --out-dir',
  '--continue-at': 'use --journal',
  '--include': 'use -D',
  '--upload-file': 'use -X PUT with --data-binary @FILE',
  '--form': 'give each item a "body" and its "headers" in NDJSON',
  '--form-string': 'give each item a "body" and its "headers" in NDJSON',
  '--fail-early': 'leave it out, and read --failed afterwards',
};

const DATA = ['--data', '--data-binary', '--data-raw', '--data-urlencode', '--json'];

const NOT_FOR_CRAWL: Record<string, string | undefined> = {
  ...NOT_FOR_COLLECT,
  ...Object.fromEntries(
    [...DATA, '--form', '--form-string', '--upload-file', '--request', '--head', '--get'].map((name) => [
      name,
      'a crawl sends only GET',
    ]),
  ),
  '--url': 'give the URL without it',
  '--include': undefined,
  '-i': 'use -D',
};

/** `given` has the long names of the flags on the command line. */
export function checkCombinations(given: string[], form: Form): void {
  for (const name of given) {
    const [forms] = ONLY_FOR.find(([, names]) => names.split(' ').includes(name)) ?? [];
    if (forms && !forms.includes(form)) {
      const way = form === 'single' ? wayAround(name) : undefined;
      throw usageError(
        `${name} is only for forbear ${forms.join(' and ')}${way ? `; in place of curl's, ${way}` : ''}`,
      );
    }
    const way = form !== 'single' && (form === 'crawl' ? NOT_FOR_CRAWL : NOT_FOR_COLLECT)[name];
    if (way) throw usageError(`${name} is not for forbear ${form}; ${way}`);
  }
  const recorder = given.find((name) => name === '--journal' || name === '--refresh');
  if (recorder && given.includes('--queue')) {
    throw usageError(`${recorder} cannot be used with --queue, which records the progress in Redis`);
  }
  if (given.includes('--get') && given.includes('--queue')) {
    throw usageError(
      '--get cannot be used with --queue, since its data may be a key, and Redis would hold it in each URL',
    );
  }
  for (const [name, needed] of [
    ['--refresh', '--journal'],
    ['--queue', '--redis'],
    ['--names', '--out-dir'],
    form === 'crawl' ? ['crawl', '--out-dir'] : ['--max-pages', '--next'],
  ] as const) {
    if ([form, ...given].includes(name) && !given.includes(needed)) throw usageError(`${name} needs ${needed}`);
  }
  // Each of these decides the method. With -G, data goes into the URL and decides nothing.
  const methods = [given.includes('--get') ? [] : DATA, ['--form', '--form-string'], ['--upload-file'], ['--head']];
  for (const rivals of [methods, [['--fail'], ['--fail-with-body']], [['--cache'], ['--limit-rate']]]) {
    const [one, other] = rivals.flatMap((names) => names.find((name) => given.includes(name)) ?? []);
    if (other) throw usageError(`${one} and ${other} cannot be used together`);
  }
}
