// A download is written while its next bytes come, so writes can be under way when an attempt or the run ends.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { describe, test } from 'node:test';
import { play, serve } from '../support/server.js';
import { command, quickly, start, until, withFileLimit, workspace } from './command.js';

const TEXT = randomBytes(100_000).toString('hex');

/** The command, with each of its background writes put off by `ms`. */
function onSlowDisk(ms) {
  const preload = `import fs from 'node:fs';
    for (const name of ['write', 'writev']) {
      const write = fs[name];
      fs[name] = (...parts) => void setTimeout(write, ${ms}, ...parts);
    }`;
  return [command[0], '--import', `data:text/javascript,${encodeURIComponent(preload)}`, command[1]];
}

describe('a slow disk', { concurrency: 3 }, () => {
  for (const [name, headers, flags] of [
    ['starts afresh', {}, []],
    ['goes on', { etag: '"1"' }, []],
    ['goes on under -C', { etag: '"1"' }, ['-C', '-']],
  ]) {
    test(`a download that breaks off twice ${name}, and is whole`, async (t) => {
      const { url, requests } = await serve(t, (request, response, index) => {
        const from = Number(request.headers.range?.match(/\d+/)[0] ?? 0);
        const range = from > 0 && { 'content-range': `bytes ${from}-${TEXT.length - 1}/${TEXT.length}` };
        response.writeHead(range ? 206 : 200, { ...headers, ...range, 'content-length': TEXT.length - from });
        if (index < 2) response.write(TEXT.slice(from, from + 70_000), () => request.socket.end());
        else response.end(TEXT.slice(from));
      });
      const { cwd, read } = workspace(t);
      const { code } = await start([...onSlowDisk(100), ...quickly, ...flags, '-o', 'out', url], { cwd }).done;
      assert.deepEqual([code, requests.length, readdirSync(cwd), read('out') === TEXT], [0, 3, ['out'], true]);
    });
  }

  test('Ctrl-C leaves nothing behind, although a write never ends', async (t) => {
    const { url } = await serve(t, (_, response) => response.write(TEXT));
    const { cwd } = workspace(t);
    const { child, done } = start([...onSlowDisk(600_000), '-o', 'out', url], { cwd });
    await until(() => readdirSync(cwd).length > 0);
    child.kill('SIGINT');
    assert.deepEqual([(await done).code, readdirSync(cwd)], [130, []]);
  });

  test('neither does a cookie jar that cannot be written', async (t) => {
    const { url } = await serve(t, play([200, { 'set-cookie': 'a=1' }, '']));
    const { cwd } = workspace(t);
    const { code, stderr } = await start(withFileLimit(0, [...command, '-sS', '-c', 'jar', url]), { cwd }).done;
    assert.deepEqual([code, stderr, readdirSync(cwd)], [23, 'forbear: cannot write jar: file too large\n', []]);
  });
});
