import assert from 'node:assert/strict';
import { busiest, merged } from './fleet.js';

const NOTICE_MS = 100;

export function assertCeiling(logs, most) {
  assert.deepEqual(merged(logs, 'storeErrors'), []);
  const sent = busiest(merged(logs, 'sends'));
  assert.ok(sent <= most, `${sent} requests started in one second`);
}

/**
 * No request starts from 100 ms after the pause was written until it ends. The run must have `attempts: 1`, for then
 * the refused call settles as soon as it has written the pause. A reply that the machine held up on its way from the
 * store cannot tell of the pause, and is trusted for as long again, so a member's 100 ms count from then.
 */
export function assertPauseHeld(logs, pause) {
  assert.deepEqual(merged(logs, 'storeErrors'), []);
  const writtenAt = merged(logs, 'calls').find((call) => call.status === 429).endedAt;
  for (const { sends, exchanges } of logs) {
    const earlier = exchanges.filter(({ at }) => at <= writtenAt);
    const ignorantUntil = Math.max(writtenAt, ...earlier.map(({ at, endedAt }) => endedAt + (endedAt - at)));
    const inside = sends.filter(({ at }) => at > ignorantUntil + NOTICE_MS && at < pause.endsAt);
    assert.deepEqual(inside, [], `a pause from ${writtenAt} to ${pause.endsAt} was broken`);
  }
}
