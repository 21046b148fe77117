// The end of a run: a table of its hosts, what it got, and how to get the rest.

import type { HostStats } from 'forbear';
import type { ListReport } from '../../bullmq/list.ts';
import type { Flags } from '../flags/parse.ts';
import type { Log } from '../terminal.ts';
import { count, duration, grouped, whenToRetry } from '../wording.ts';
import { limitLines } from './progress.ts';
import type { Results } from './results.ts';
import type { HostTally, Tally } from './tally.ts';
import { timeLines } from './time-lines.ts';

export interface RunReport {
  tally: Tally;
  /** Items that the journal had as done. */
  skipped: number;
  /** Items that --refresh found to be as before. */
  unchanged: number;
  results: Results;
  reachedEnd: boolean;
  followsLinks: boolean;
  hosts: Record<string, HostStats>;
  /** Under --queue, of the whole list once this run has reached its end. */
  shared: ListReport | undefined;
}

const MOST_HOSTS_SHOWN = 20;

export function printSummary(report: RunReport, flags: Flags, log: Log): void {
  const { tally, skipped, unchanged, results, reachedEnd, followsLinks, shared } = report;
  if (!log.isSilent && tally.hosts.size > 0) log.print(hostTable(tally.hosts));
  for (const line of [...timeLines(report.hosts), ...redirectLines(tally)]) log.note(line);
  const doneEarlier = skipped - tally.goneEarlier;
  const parts = [
    `${grouped(tally.results)} ok`,
    doneEarlier > 0 && `${grouped(doneEarlier)} done earlier`,
    unchanged > 0 && `${grouped(unchanged)} unchanged`,
    tally.redirects > 0 && count(tally.redirects, 'redirect'),
    tally.forbiddenLinks > 0 && `${grouped(tally.forbiddenLinks)} forbidden by robots.txt`,
    `${grouped(tally.failed)} failed${tally.failed > 0 && reachedEnd && flags.failed ? ` (listed in ${flags.failed})` : ''}`,
    tally.repeats > 0 && `${count(tally.repeats, 'repeated line')} left out`,
  ];
  const say = (message: string): void => log[reachedEnd && tally.failed === 0 ? 'note' : 'error'](message);
  const time = duration(performance.now() - tally.startedAt);
  say(`${reachedEnd ? 'finished in' : 'stopped after'} ${time}: ${parts.filter(Boolean).join(', ')}`);

  const inAll = shared
    ? shared.done + shared.failed + shared.deferred
    : tally.results + tally.failed + skipped + unchanged + tally.redirects;
  if (reachedEnd && inAll === 0) log.error('the list has no items');
  else if (shared) {
    const { done, failed, deferred } = shared;
    const when = whenToRetry(shared.nextEligibleAt) ?? 'now';
    const rest = deferred > 0 ? `, ${grouped(deferred)} deferred; run the same command again ${when}` : '';
    log[failed + deferred > 0 ? 'error' : 'note'](
      `the whole queue: ${grouped(done)} done, ${grouped(failed)} failed${rest}`,
    );
  }
  const elsewhere = doneEarlier - (results.inherited ?? Infinity);
  // A crawl's redirects are done, and have no line.
  if (reachedEnd && elsewhere > 0 && !followsLinks) {
    log.error(
      `${flags.output} lacks ${count(elsewhere, 'item')} that the journal has as done; a new journal would fetch them`,
    );
  }
  if (results.backup) say(`what ${flags.output} held before is now in ${results.backup}`);
  for (const line of advice(report, flags)) say(line);
}

/** An expired session shows as many items that all lead to one page. */
function redirectLines({ redirected, redirects, redirectTargets }: Tally): string[] {
  const [url, most] = [...redirectTargets].reduce((top, next) => (next[1] > top[1] ? next : top), ['', 0]);
  const all = `${count(redirected, 'item')} ${redirected === 1 ? 'was' : 'were'} redirected`;
  if (most > 1) return [`${all}, ${most === redirected ? 'all' : grouped(most)} of them to ${url}`];
  // A crawl's last line counts its redirects anyway.
  return redirected > redirects ? [all] : [];
}

function* advice(report: RunReport, flags: Flags): Generator<string, void> {
  const { tally, reachedEnd } = report;
  const { repairable, gone, unrepeatable, forbidden } = tally;
  const rerun = howToRerun(report, flags);
  const others = tally.failed - repairable - gone - unrepeatable - forbidden;
  if (!reachedEnd) yield `to go on, ${rerun}`;
  else {
    const when = whenToRetry(tally.repairableAt) ?? 'at any time';
    if (repairable > 0) yield `to repair ${count(repairable, 'item')}, ${rerun} ${when}`;
    const holds = tally.deferred + (report.shared?.deferred ?? 0) > 0 ? limitLines(report.hosts) : [];
    for (const line of holds)
      yield flags.wait || flags.retryMaxTime ? line : `${line}; --wait waits however long it takes`;
    if (others > 0) yield `for ${count(others, 'item')}, waiting will not help: fix the cause, then ${rerun}`;
    if (gone > 0) yield `the server has no such page for ${count(gone, 'item')}`;
    if (forbidden > 0) yield `robots.txt forbids ${count(forbidden, 'item')}`;
  }
  if (unrepeatable > 0) {
    const next = flags.journal ? 'will not be sent again' : 'would be sent again by another run';
    yield `${count(unrepeatable, 'request')} may have taken effect, and ${next}`;
  }
}

function howToRerun({ results: { inherited }, followsLinks }: RunReport, { journal, queue }: Flags): string {
  if ((journal ?? queue) !== undefined) return 'run the same command again';
  if (followsLinks) return 'run it all again (--journal FILE lets a run resume)';
  // An output that can be read back tells a new journal what is done.
  return inherited === undefined ? 'run the whole list again' : 'add --journal FILE and run the command again';
}

/** The hosts with the most failures and wasted attempts come first. */
function hostTable(hosts: Map<string, HostTally>): string {
  const sorted = [...hosts].sort(
    ([, a], [, b]) =>
      b.failed - a.failed || b.attempts - b.results - (a.attempts - a.results) || b.attempts - a.attempts,
  );
  const rest = sorted.splice(MOST_HOSTS_SHOWN);
  if (rest.length > 0) {
    const sum = (field: keyof HostTally): number => rest.reduce((total, [, host]) => total + host[field], 0);
    sorted.push([
      count(rest.length, 'other host'),
      { attempts: sum('attempts'), results: sum('results'), failed: sum('failed') },
    ]);
  }
  const rows = sorted.map(([name, { attempts, results, failed }]) => [
    name,
    ...[attempts, results, failed].map(grouped),
  ]);
  const width = Math.max(...sorted.map(([name]) => name.length));
  return [['host', 'attempts', 'results', 'failed'], ...rows]
    .map((row) => row.map((cell, column) => (column === 0 ? cell.padEnd(width) : cell.padStart(11))).join(''))
    .join('\n');
}
