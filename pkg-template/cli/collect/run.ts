// A run of `collect` or `crawl`: checks and opens everything, runs the job, and reports.

import { openClient } from '../../client.ts';
import { fileCache } from '../../node/file-cache.ts';
import { clientOptions, splay } from '../client-options.ts';
import { EXIT, usageError } from '../failure.ts';
import type { Flags } from '../flags/parse.ts';
import { headerGuard, requestFrom } from '../flags/request.ts';
import { writeOutFrom } from '../flags/write-out.ts';
import { Interruption } from '../interruption.ts';
import type { Log } from '../terminal.ts';
import { openCookies } from '../transport/cookies.ts';
import { Transport } from '../transport/index.ts';
import { Collection } from './collection.ts';
import { checkFileNames } from './file-names.ts';
import { RunFiles } from './files.ts';
import type { Job } from './job.ts';
import { showProgress } from './progress.ts';
import { asCommandError, openQueue } from './queue.ts';
import { connectRedis } from './redis.ts';
import { eventReporter } from './reporter.ts';
import { printSummary, type RunReport } from './summary.ts';
import { Tally } from './tally.ts';
import { VOCABULARY } from './variables.ts';

/** A run must end even if a host is dead or silent, so it has default limits that a single URL lacks. */
const RUN_DEFAULTS = { retryConnrefused: true, fail: true };
/** -m bounds an attempt by itself, and replaces these. */
const ATTEMPT_DEFAULTS = { connectTimeout: 20_000, speedLimit: 1024, speedTime: 20_000 };

export async function runJob(job: Job, given: Flags, log: Log): Promise<number> {
  const followsHost = (given.maxTime ?? given.speedLimit ?? given.speedTime) === undefined;
  const flags = { ...RUN_DEFAULTS, ...(given.maxTime === undefined && ATTEMPT_DEFAULTS), ...given, followsHost };
  const ownPaths = checkFileNames(job.input, flags);
  const { query, ...request } = requestFrom(flags);
  const [options, writeOut] = [clientOptions(flags, true), writeOutFrom(flags.writeOut, VOCABULARY)];
  const robots = flags.robots && { robots: true, userAgent: agentOf(request.headers) };
  const cookies = await openCookies(flags);
  const interruption = new Interruption();
  const { signal } = interruption;
  try {
    await job.open?.(query, signal);
    const { store, connection } = flags.redis === undefined ? {} : await connectRedis(flags.redis, signal);
    const queue =
      flags.queue === undefined
        ? undefined
        : await openQueue(flags.queue, connection as object, job.form, request.method);
    await splay(flags, signal);
    // The transport empties the file of -D, so it comes after the locks.
    const files = new RunFiles(flags, { ownPaths, hasHostFolders: job.hasHostFolders, queue }, interruption);
    const transport = new Transport(flags, { interruption, log, cookies, isForList: true });
    const tally = new Tally();
    // In a list that is no file, a server chooses the URLs.
    const guard = (job.followsLinks || job.input === undefined) && headerGuard(flags);
    const { client, sitemapsOf } = openClient({
      ...options,
      ...robots,
      ...guard,
      fetch: transport.fetch(),
      store,
      cache: flags.cache === undefined ? undefined : fileCache(flags.cache),
      signal,
      onEvent: eventReporter(log, tally),
    });
    await job.connect?.(client, request.headers);
    files.begin(job.followsLinks);
    const collection = new Collection(
      { client, sitemapsOf, transport, request, flags, files, queue, interruption, log, writeOut },
      tally,
    );

    const endProgress = flags.progressMeter ? await showProgress(client, job, tally, log) : undefined;
    let reachedEnd = false;
    let shared: RunReport['shared'];
    try {
      await job.run(collection);
      await collection.listSkippedFailures();
      shared = await queue?.report();
      reachedEnd = true;
    } finally {
      endProgress?.();
      files.close(reachedEnd, reachedEnd && tally.results > 0 && tally.failed === tally.gone);
      const { skipped, unchanged, hosts } = client.stats();
      const { followsLinks } = job;
      printSummary(
        { tally, skipped, unchanged, results: files.results, reachedEnd, followsLinks, hosts, shared },
        flags,
        log,
      );
      for (const warning of job.warnings?.() ?? []) log.error(warning);
      await cookies?.save();
    }
    if (shared?.deferred) return EXIT.tryLater;
    if (shared && shared.done + shared.failed === 0 && job.isOnlyJoining) {
      throw usageError(`the queue ${flags.queue} is empty; check its name, or give a LIST`);
    }
    if (tally.failed + (shared?.failed ?? 0) === 0) return EXIT.ok;
    return tally.repairable > 0 ? EXIT.tryLater : EXIT.itemsFailed;
  } catch (error) {
    if (interruption.exitCode === undefined) throw asCommandError(error);
    return interruption.exitCode;
  }
}

function agentOf(headers: Headers): string {
  const agent = headers.get('user-agent');
  if (!agent) throw usageError('robots.txt is read for the name in the User-Agent, so that cannot be empty');
  return agent;
}
