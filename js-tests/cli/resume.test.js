// What reruns, crashes and full disks do to the files of `forbear collect`.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { serve } from '../support/server.js';
import { command, start, until, withFileLimit, workspace } from './command.js';

const FRESH = ['collect', 'list', '-o', 'out', '--failed', 'failed', '--retry', '0'];
const RESUMING = [...FRESH, '--journal', 'journal'];

/** A list of `size` pages on a server whose `answer(n, response)` the test can replace. */
async function job(t, size) {
  const site = { answer: (n, response) => response.end(`page ${n}`) };
  const { url, requests } = await serve(t, ({ url }, response) => site.answer(Number(url.slice(1)), response));
  const numbers = Array.from({ length: size }, (_, n) => n + 1);
  const space = workspace(t, { list: numbers.map((n) => `${url}/${n}\n`).join('') });
  const linesIn = (name) => space.records(name).map(({ line }) => line);
  const begin = (args) => start([...command, ...args], { cwd: space.cwd });
  return Object.assign(site, space, { requests, numbers, linesIn, begin, healthy: site.answer });
}

const withStatus = (statusOf, headers) => (n, response) => response.writeHead(statusOf(n), headers).end();

describe('resuming', { concurrency: 3 }, () => {
  for (const more of [[], ['--out-dir', 'pages']]) {
    test(`killed again and again, it ends with every item exactly once ${more.join(' ')}`, async (t) => {
      const site = await job(t, 500);
      const page = (n) => `${n} `.repeat(n % 10 === 0 ? 50_000 : 10);
      for (const killAfter of [1, 9, 23, 37, 58, 71, 97, Infinity]) {
        const { child, done } = site.begin([...RESUMING, ...more]);
        let served = 0;
        site.answer = (n, response) => {
          response.end(page(n));
          if (++served === killAfter) setTimeout(() => child.kill('SIGKILL'), killAfter % 4);
        };
        assert.equal((await done).code, killAfter === Infinity ? 0 : 'SIGKILL');
      }
      assert.deepEqual(site.linesIn('out'), site.numbers);
      for (const { line, body, file } of site.records('out'))
        assert.ok((body ?? site.read(`pages/${file}`)) === page(line));
      assert.deepEqual(fs.readdirSync(site.cwd).sort(), ['failed', 'journal', 'list', 'out', ...more.slice(1)]);
      if (more.length > 0) assert.equal(fs.readdirSync(site.path('pages')).length, 500);
    });
  }

  test('a death inside a result, after it or inside its journal line repeats only what is missing', async (t) => {
    const site = await job(t, 3);
    await site.run(RESUMING);
    const [out, journal] = [site.read('out'), site.read('journal')];
    const uncommitted = journal.replace(/.*\n$/, '');
    for (const [leftOut, leftJournal, refetched] of [
      [out.slice(0, -20), uncommitted, 1],
      [out.slice(0, -1), uncommitted, 0],
      [out, uncommitted, 0],
      [out, journal.slice(0, -20), 0],
    ]) {
      site.write('out', leftOut);
      site.write('journal', leftJournal);
      site.requests.length = 0;
      assert.equal((await site.run(RESUMING)).code, 0);
      assert.deepEqual([site.read('out'), site.requests.length], [out, refetched]);
    }
  });

  test('a full disk is named, and loses nothing', async (t) => {
    for (const [bodyBytes, full] of [
      [500, 'out'],
      [0, 'journal'],
    ]) {
      const site = await job(t, 60);
      site.answer = (_, response) => response.end('x'.repeat(bodyBytes));
      const { code, stderr } = await start(withFileLimit(8, [...command, ...RESUMING]), { cwd: site.cwd }).done;
      assert.equal(code, 23);
      assert.ok(stderr.endsWith(`forbear: cannot write ${full}: file too large\n`), stderr);
      const recorded = site.read('out');
      assert.ok(site.records('out').length > 0);
      assert.equal((await site.run(RESUMING)).code, 0);
      assert.ok(site.read('out').startsWith(recorded));
      assert.deepEqual(site.linesIn('out'), site.numbers);
    }
  });

  test('a second process is refused and disturbs nothing; Ctrl-C stops the first cleanly', async (t) => {
    const site = await job(t, 5);
    site.answer = (n, response) => n < 3 && response.end();
    const first = site.begin([...RESUMING, '-D', 'headers']);
    await until(() => site.requests.length === 5 && site.read('out').split('\n').length === 3);
    for (const args of [RESUMING, FRESH]) {
      const { code, stderr } = await site.run([...args, '-D', 'headers']);
      assert.deepEqual([code, stderr.includes(`by process ${first.child.pid}`)], [2, true]);
      assert.equal(site.read('headers').match(/^HTTP/gm)?.length, 2);
    }
    first.child.kill('SIGINT');
    const { code, stderr } = await first.done;
    assert.equal(code, 130);
    assert.match(stderr, /stopped after .*: 2 ok, 0 failed\n.*to go on, run the same command again/);
    site.answer = site.healthy;
    assert.equal((await site.run(RESUMING)).code, 0);
    assert.deepEqual([site.linesIn('out'), site.requests.length], [site.numbers, 8]);
  });

  test('a foreign or newer journal, and a foreign output, are refused and untouched', async (t) => {
    for (const [name, content, cause] of [
      ['journal', 'notes\n', /not a forbear journal/],
      ['journal', '{"format":"forbear-journal","version":3}\n', /version 3/],
      ['out', '{"id":"mine","price":3}', /line 1 of out is not a result/],
    ]) {
      const site = await job(t, 1);
      site.write(name, content);
      const { code, stderr } = await site.run(RESUMING);
      assert.deepEqual([code, site.read(name), site.requests.length], [2, content, 0]);
      assert.match(stderr, cause);
    }
  });

  test("a file with the lock's name is named, and a missing folder is not made into a file", async (t) => {
    for (const name of ['out.lock', 'journal.lock']) {
      const site = await job(t, 1);
      site.write(name, '');
      const { code, stderr } = await site.run(RESUMING);
      assert.deepEqual([code, stderr.includes(`${name} is in the way`)], [23, true]);
    }
    const site = await job(t, 1);
    for (const args of [['collect', 'list'], [site.read('list').trim()]]) {
      assert.deepEqual([(await site.run([...args, '-o', 'pages/'])).code, fs.readdirSync(site.cwd)], [23, ['list']]);
    }
  });

  test('every 401 is retried by the next run, and a 404 stays among the failures unrequested', async (t) => {
    const site = await job(t, 4);
    site.answer = withStatus(() => 401);
    assert.equal((await site.run(RESUMING)).code, 1);
    assert.deepEqual(site.linesIn('failed'), site.numbers);
    site.answer = withStatus((n) => (n === 2 ? 404 : 200));
    for (const _run of ['repairs', 'has nothing to do']) {
      assert.equal((await site.run(RESUMING)).code, 1);
      assert.deepEqual([site.linesIn('out'), site.linesIn('failed'), site.requests.length], [[1, 3, 4], [2], 8]);
    }
  });

  test('the advice on a POST is what the next run does, and that run counts no attempt for it', async (t) => {
    const site = await job(t, 5);
    const statuses = withStatus((n) => [303, 501, 400, 404][n - 1]);
    site.answer = (n, response) => (n === 5 ? response.destroy() : statuses(n, response));
    const posting = [...RESUMING, '-d', 'a'];
    const first = await site.run(posting);
    const causes = () => site.records('failed').map(({ error }) => error);
    const expected = ['-L follows redirects', undefined, undefined, undefined, 'UND_ERR_SOCKET'];
    assert.deepEqual(causes(), expected);
    site.requests.length = 0;
    const second = await site.run(posting);
    assert.deepEqual([site.requests.map(({ url }) => url), causes()], [['/3'], expected]);
    for (const { stderr } of [first, second]) {
      assert.match(stderr, /for 1 item, waiting will not help.*\n.*no such page for 1 item\n/);
      assert.match(stderr, /3 requests may have taken effect, and will not be sent again/);
    }
    assert.match(second.stderr, /^http:\S+ +1 +0 +5$/m);
    assert.match(second.stderr, /in an earlier run, line 4: \S+\/4: HTTP 404 Not Found .*; not asked again\n/);
    assert.match(second.stderr, /line 2: \S+ not sent, because .* an earlier run's request/);
  });

  test('a POST is safe to run again only with a key that the next run sends too', async (t) => {
    const site = await job(t, 1);
    site.answer = withStatus(() => 501);
    for (const [args, advice] of [
      [[...FRESH, '--idempotency-key'], /1 request may have taken effect, and would be sent again/],
      [[...FRESH, '-H', 'Idempotency-Key: mine'], /fix the cause/],
      [[...RESUMING, '--idempotency-key'], /fix the cause/],
    ]) {
      assert.match((await site.run([...args, '-d', 'a'])).stderr, advice);
    }
  });

  test('a deferred item is not requested before its time', async (t) => {
    const site = await job(t, 20);
    site.answer = withStatus(() => 429, { 'retry-after': '3600' });
    assert.equal((await site.run(RESUMING)).code, 75);
    site.requests.length = 0;
    site.answer = site.healthy;
    const early = await site.run(RESUMING);
    assert.deepEqual([early.code, site.requests.length, site.linesIn('failed')], [75, 0, site.numbers]);
    assert.match(early.stderr, /to repair 20 items, run the same command again in 6\d min, after /);
    const NODE_OPTIONS = '--import data:text/javascript,Date.now=(now=>()=>now()+2*36e5)(Date.now)';
    assert.equal((await site.run(RESUMING, { env: { NODE_OPTIONS } })).code, 0);
    assert.deepEqual([site.linesIn('out'), site.read('failed')], [site.numbers, '']);
  });

  test('a journal added later keeps the output; another output gets only what is new', async (t) => {
    const site = await job(t, 3);
    site.answer = withStatus((n) => (n === 1 ? 200 : 503));
    await site.run(FRESH);
    site.answer = withStatus((n) => (n === 2 ? 200 : 401));
    await site.run(RESUMING);
    assert.deepEqual([site.linesIn('out'), site.requests.length], [[1, 2], 5]);
    site.answer = site.healthy;
    const { stderr } = await site.run([...RESUMING, '-o', 'repair']);
    assert.deepEqual(site.linesIn('repair'), [3]);
    assert.match(stderr, /repair lacks 2 items that the journal has as done/);
  });

  test('without a journal, the earlier output is dropped only for a complete one', async (t) => {
    const site = await job(t, 2);
    await site.run(FRESH);
    await site.run(FRESH);
    assert.deepEqual([site.linesIn('out'), fs.existsSync(site.path('out.old'))], [[1, 2], false]);
    const good = site.read('out');
    assert.equal((await site.run([...FRESH, '--out-dir', 'list/pages'])).code, 23);
    assert.deepEqual(fs.readdirSync(site.cwd).sort(), ['failed', 'list', 'out']);
    site.answer = withStatus((n) => (n === 1 ? 200 : 401));
    assert.match((await site.run(FRESH)).stderr, /what out held before is now in \S*out\.old\n/);
    await site.run(FRESH);
    assert.deepEqual([site.read('out.old'), site.linesIn('out.old2'), site.linesIn('out')], [good, [1], [1]]);
  });
});
