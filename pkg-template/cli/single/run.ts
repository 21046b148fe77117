// `forbear URL`: checks the arguments, runs the download, and reports.

import { clientOptions, splay } from '../client-options.ts';
import { CommandError, EXIT } from '../failure.ts';
import type { Flags } from '../flags/parse.ts';
import { requestFrom } from '../flags/request.ts';
import { writeOutFrom } from '../flags/write-out.ts';
import { Interruption } from '../interruption.ts';
import type { Log } from '../terminal.ts';
import { outcomeLine, retryLine } from '../wording.ts';
import { openDestination } from './destination.ts';
import { Download } from './download.ts';

export async function runSingle(target: string, flags: Flags, log: Log): Promise<number> {
  const url = urlFrom(target);
  const [options, request, writeOut] = [clientOptions(flags), requestFrom(flags), writeOutFrom(flags.writeOut)];
  const destination = openDestination(flags.output ?? '-', options.attempts !== 1);
  const interruption = new Interruption();
  const download = new Download(flags, destination, interruption);
  try {
    await splay(flags, interruption.signal);
    const { outcome, exitCode, errorCode } = await download.run(url, request, {
      ...options,
      onEvent: (event) => event.type === 'retry' && log.note(retryLine(event)),
    });
    await writeOut(download.status);
    log[exitCode === EXIT.ok ? 'note' : 'error'](outcomeLine(outcome, errorCode));
    return exitCode;
  } catch (error) {
    if (interruption.exitCode === undefined) throw error;
    return interruption.exitCode;
  } finally {
    destination.reset();
    // A shell leaves a loop only if its command died of the signal.
    if (interruption.received) process.kill(process.pid, interruption.received);
  }
}

function urlFrom(text: string): URL {
  const url = /\s/.test(text) ? null : URL.parse(/^[a-z][a-z\d+.-]*:\//i.test(text) ? text : `http://${text}`);
  if (!url) throw new CommandError(EXIT.badUrl, `the URL is not valid${/\s/.test(text) ? ': it has white space' : ''}`);
  if (url.protocol === 'http:' || url.protocol === 'https:') return url;
  throw new CommandError(EXIT.unsupportedScheme, `${url.protocol}// is not supported, only http:// and https://`);
}
