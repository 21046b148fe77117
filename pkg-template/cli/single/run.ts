// `forbear URL...`: checks the arguments, runs the downloads one after another, and reports.

import { createClient, type RequestOptions } from 'forbear';
import { clientOptions, splay } from '../client-options.ts';
import { canRedraw, showLive } from '../display.ts';
import { CommandError, EXIT } from '../failure.ts';
import { formFrom } from '../flags/form.ts';
import type { Flags } from '../flags/parse.ts';
import { requestFrom } from '../flags/request.ts';
import { writeOutFrom } from '../flags/write-out.ts';
import { Interruption } from '../interruption.ts';
import { createFolderFor } from '../sink.ts';
import type { Log } from '../terminal.ts';
import { openCookies } from '../transport/cookies.ts';
import { Transport } from '../transport/index.ts';
import { outcomeLine, retryLine, size } from '../wording.ts';
import { openDestination } from './destination.ts';
import { Download, type Session } from './download.ts';
import { type Job, jobFor } from './jobs.ts';
import { meterOf } from './progress.ts';
import { type Report, VOCABULARY } from './variables.ts';

export async function runSingle(urls: string[], flags: Flags, log: Log): Promise<number> {
  const form = flags.formParts.length > 0 ? formFrom(flags.formParts) : undefined;
  const { query, ...template } = requestFrom(flags, form?.type);
  const request = { ...template, body: form?.body ?? template.body };
  const [options, writeOut] = [clientOptions(flags), writeOutFrom(flags.writeOut, VOCABULARY)];
  const cookies = await openCookies(flags);
  const interruption = new Interruption();
  const { signal } = interruption;
  const transport = new Transport(flags, { interruption, log, cookies });
  const client = createClient({
    ...options,
    // Calls that come one at a time have no traffic to pace, and their waits are the ones that the flags name.
    perHost: { ...options.perHost, adaptive: false },
    signal,
    onEvent: (event) => event.type === 'retry' && log.note(retryLine(event)),
  });
  const session = { flags, client, transport, interruption, log };

  let exitCode: number = EXIT.ok;
  try {
    await splay(flags, signal);
    for (const index of urls.keys()) {
      try {
        const report = await runJob(jobFor(urls, index, flags, query), request, options.attempts !== 1, session);
        ({ exitCode } = report);
        await writeOut(report);
        log[exitCode === EXIT.ok ? 'note' : 'error'](outcomeLine(report.outcome, report.errorCode));
      } catch (error) {
        // As in curl, the other URLs go on after a bad one, and the last one decides the exit code.
        if (signal.aborted || !(error instanceof CommandError) || error.exitCode === EXIT.usage) throw error;
        ({ exitCode } = error);
        log.error(error.message);
      }
      if (flags.failEarly && exitCode !== EXIT.ok) break;
    }
    await cookies?.save();
    return exitCode;
  } catch (error) {
    if (interruption.exitCode === undefined) throw error;
    return interruption.exitCode;
  } finally {
    // A shell leaves a loop only if its command died of the signal.
    if (interruption.received) process.kill(process.pid, interruption.received);
  }
}

async function runJob(job: Job, shared: RequestOptions, mayRetry: boolean, session: Session): Promise<Report> {
  const { flags, interruption, log } = session;
  const { url, output = '-', upload } = job;
  if (flags.createDirs) createFolderFor(output);
  const destination = openDestination(output, { mayRetry, continues: flags.continueAt, onFailure: interruption.stop });
  const download = new Download(session, destination);
  // The display would draw over a body on the terminal.
  const showsProgress = flags.progressMeter && !log.isSilent && canRedraw() && !destination.isTerminal;
  const endProgress = showsProgress ? await showLive(log, meterOf(download)) : undefined;
  try {
    const request = upload ? { ...shared, method: flags.request ?? 'PUT', body: upload as BodyInit } : shared;
    const ending = await download.run(url, request);
    const errorMessage = ending.exitCode === EXIT.ok ? undefined : outcomeLine(ending.outcome, ending.errorCode);
    return { ...ending, job, transfer: download.transfer, errorMessage, endedAt: performance.now() };
  } finally {
    endProgress?.();
    await destination.close();
    const kept = destination.continued?.find();
    if (kept) log.note(`${size(kept.bytes)} of ${output} is kept in ${destination.continued?.path} for -C -`);
  }
}
