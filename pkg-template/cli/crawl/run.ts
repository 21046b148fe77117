// `forbear crawl URL...`: a run with a crawl's own defaults.

import { devNull } from 'node:os';
import { runJob } from '../collect/run.ts';
import type { Flags } from '../flags/parse.ts';
import type { Log } from '../terminal.ts';
import { SharedSiteJob } from './shared-site-job.ts';
import { SiteJob } from './site-job.ts';

export function runCrawl(urls: string[], given: Flags, log: Log): Promise<number> {
  // On a terminal, a line for each file would bury the progress.
  const defaults = { names: 'path', ...(process.stdout.isTTY && { output: devNull }) } as const;
  // Links can be read only from a decoded page.
  const flags = { ...defaults, ...given, robots: true, compressed: true };
  return runJob(flags.queue === undefined ? new SiteJob(urls, flags) : new SharedSiteJob(urls, flags), flags, log);
}
