import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient } from 'forbear';
import { scripted, virtualClock } from 'forbear/testing';

test('a virtual clock spreads as now and sleep alone', async () => {
  const clock = virtualClock();
  const { now, sleep, ...rest } = clock;
  const start = now();
  await sleep(250);
  assert.deepEqual([now() - start, clock.sleeps, rest], [250, [250], {}]);
});

test('a script lists the calls of a client, and repeats its last step', async () => {
  const fetch = scripted([{ status: 201, headers: { etag: 'a' }, body: 'made' }]);
  const client = createClient({ fetch });
  await client.fetch('https://example.com/a');
  const response = await client.fetch('https://example.com/b?c', {
    method: 'PUT',
    body: 'part',
    headers: { 'x-a': '1' },
  });
  assert.deepEqual([response.status, response.headers.get('etag'), await response.text()], [201, 'a', 'made']);
  const { url, method, headers, body } = fetch.calls[1];
  assert.deepEqual([url, method, headers.get('x-a'), body], ['https://example.com/b?c', 'PUT', '1', 'part']);
});

test('a script needs a step', () => {
  assert.throws(() => scripted([]), { name: 'TypeError', message: /steps/ });
});
