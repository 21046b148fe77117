// Telling whether a process is still alive, although process ids are reused and containers each have their own.

import { createHash } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';

export interface ProcessIdentity {
  /** Names the machine and container in which `pid` has its meaning. */
  space: string;
  pid: number;
  /** When it began, in the kernel's ticks; '0' where the system does not say. */
  started: string;
}

export function thisProcess(): ProcessIdentity {
  const namespace = ifReadable(() => readlinkSync('/proc/self/ns/pid'));
  const space = createHash('sha256').update(`${hostname()}\n${namespace}`).digest('hex').slice(0, 12);
  return { space, pid: process.pid, started: statusOf(process.pid)?.started ?? '0' };
}

/** For a process in this one's space. */
export function isAlive({ pid, started }: ProcessIdentity): boolean {
  const status = statusOf(pid);
  // A zombie has died, and only waits for its parent to notice.
  if (status) return status.started === started && status.state !== 'Z';
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

function statusOf(pid: number): { state: string | undefined; started: string | undefined } | undefined {
  const stat = ifReadable(() => readFileSync(`/proc/${pid}/stat`, 'latin1'));
  // The program's name comes first, in brackets, and may hold spaces.
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields && { state: fields[0], started: fields[19] };
}

function ifReadable(read: () => string): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
