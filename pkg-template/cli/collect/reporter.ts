import type { ClientEvent } from 'forbear';
import type { Log } from '../terminal.ts';
import { retryLine } from '../wording.ts';
import type { Tally } from './tally.ts';

/** A store that is down, or a trouble of this machine, shows for every host, again and again. */
const NOTICE_EVERY_MS = 30_000;

const STORE_FAULTS = {
  unavailable: 'Redis is not answering; going on without sharing limits until it does',
  corrupt: "Redis held a host's state that could not be read; it has been replaced",
  'newer-version': "Redis holds a host's state from a newer forbear; that host's limits are not shared",
};

/** Puts a run's retries and store errors in the log, and its unchanged items in the tally. */
export function eventReporter(log: Log, tally: Tally): (event: ClientEvent) => void {
  const [isStoreNoticeDue, isLocalNoticeDue] = [onceInAWhile(), onceInAWhile()];
  return (event) => {
    if (event.type === 'retry' && (event.category !== 'local' || isLocalNoticeDue())) log.note(retryLine(event));
    if (event.type === 'done' && event.outcome.reason === 'ok' && event.outcome.status === 304)
      tally.addUnchanged(event.outcome);
    if (event.type === 'store-error' && isStoreNoticeDue())
      log.error(STORE_FAULTS[event.fault] + (event.cause?.code ? ` (${event.cause.code})` : ''));
  };
}

function onceInAWhile(): () => boolean {
  let quietUntil = 0;
  return () => {
    const isDue = performance.now() >= quietUntil;
    if (isDue) quietUntil = performance.now() + NOTICE_EVERY_MS;
    return isDue;
  };
}
