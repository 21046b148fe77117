import { createClient, retryGet } from 'forbear';
import { scripted } from 'forbear/testing';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('retryGet waits exactly as long as the server asks', async () => {
  const adapter = scripted([{ status: 429, headers: { 'retry-after': '5' } }, 200]);
  const call = retryGet(adapter);
  await vi.advanceTimersByTimeAsync(4999);
  expect(adapter.calls).toHaveLength(1);
  await vi.advanceTimersByTimeAsync(1);
  expect((await call).status).toBe(200);
});

test('a client finishes when all timers are run', async () => {
  const fetch = scripted([503, { status: 429, headers: { 'retry-after': '30' } }, { body: 'done', delayMs: 3000 }]);
  const call = createClient({ fetch }).request('https://example.com/');
  await vi.runAllTimersAsync();
  expect(await call).toMatchObject({ ok: true, value: 'done', outcome: { attempts: 3 } });
});
