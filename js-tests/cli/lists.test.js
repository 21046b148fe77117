// Lists as people save them.

import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { serve } from '../support/server.js';
import { command, start, until, workspace } from './command.js';

const utf16 = (text) => Buffer.from(text, 'utf16le');

/** Each list, with `@` for the server, and what becomes of its lines: a path with its id, or a problem. */
const READ = {
  'comments, blank lines, spaces and quotes': [
    '\ufeff# parts\r\n\r\n  @/a \r\n"@/b,c"\r@/d#e  # why\n\u200b@/é',
    { 3: '/a', 4: '/b,c', 5: '/d', 6: '/%C3%A9' },
  ],
  'UTF-16 with tabs': [(text) => utf16(text), '\ufeffID\tUrl\r\né\t@/a\r\n', { 2: '/a é' }],
  'big-endian UTF-16 with no mark': [(text) => utf16(text).swap16(), '@/a\n@/b\n', { 1: '/a', 2: '/b' }],
  'semicolons under a title': [
    'sep=;\nParts, by url;;\nSource:;@/no\n;;\n"Name" ; " URL " ;id\n"two\nlines";@/a,b;1\n;;\n# note\n5" nut;"@/c;d";\nName;URL;id\n',
    { 6: '/a,b 1', 10: '/c;d' },
  ],
  'one column': ['url\n@/a,b\n"@/c"\n', { 2: '/a,b', 3: '/c' }],
  'a column called #': ['#,url\n1,@/a b\n#2,@/b\n', { 2: '/a%20b', 3: /for a comment/ }],
  'broken rows': [
    'name,url\n"open,@/a\nok,@/b\n"fine",@/c\nwide,@/d,e\nnone,\n"open,@/f\nlast,@/g',
    { 2: /quote/, 3: '/b', 4: '/c', 5: /more cells/, 6: /missing/, 7: /quote/, 8: '/g' },
  ],
  'bad lines': [
    `My list\n@/a\nwww.example.com\n@/b @/c\nhttp://[\n@/${'x'.repeat(1 << 20)}\nfile:///etc/hosts\n@/d`,
    { 1: /http/, 2: '/a', 3: /http/, 4: /more than a URL/, 5: /not valid/, 6: /1 MB/, 7: /http/, 8: '/d' },
  ],
  'another encoding': [(text) => Buffer.from(text, 'latin1'), 'name,url\né,@/a\nb,@/é\n', { 2: '/a', 3: /not UTF-8/ }],
  'another encoding in what would be sent': [
    (text) => Buffer.from(text, 'latin1'),
    '{"url":"@/a","body":"é"}\n{"url":"@/b","headers":{"name":"é"}}\n{"url":"@/c","note":"é"}\n',
    { 1: /not UTF-8/, 2: /not UTF-8/, 3: '/c' },
  ],
  'a body that holds U+FFFD': ['{"url":"@/a","body":"\ufffd"}\n', { 1: '/a' }],
  'JSON strings': ['"@/a?b=1\\u0026c=2"\n"@\\/d"\n', { 1: '/a?b=1&c=2', 2: '/d' }],
  NDJSON: [
    '{"URL":"@/a","id":0,"price":3},\n{"url":\n{"link":"@/b"}\n{"url":"@/c","id":12345678901234567890}\n{"url":"@/d","headers":{"a b":""}}\n@/e',
    { 1: '/a 0', 2: /JSON/, 3: /"url"/, 4: /"id"/, 5: /"headers"/, 6: '/e' },
  ],
  'nothing but comments': ['# later\n', {}],
};

const REFUSED = {
  'two url columns': ['url,URL\n@/a,@/b\n', /line 1 .* two columns named url/],
  'no url column': ['name,link\nbolt,@/a\n', /no header that names a url column/],
  'no url column, with the URL first': ['link;name\n@/a;bolt\n', /no header that names a url column/],
  'a JSON array': ['[\n{"url":"@/a"}\n]', /JSON array/],
  'a list of failures': ['{"url":"@/a","status":503,"attempts":4,"line":1}\n', /forbear's own output/],
  'no URL at all': ['example.com/a\n', /no URL that begins with http/],
  'an archive': [(text) => gzipSync(text), '@/a\n', /compressed/],
};

async function collect(t, parts) {
  const [text, encode = String] = parts.slice(0, -1).reverse();
  const { url, requests } = await serve(t, ({ url }, response) => response.end(url));
  const space = workspace(t, { list: encode(text.replaceAll('@', url)) });
  return { ...space, requests, ...(await space.run(['collect', 'list', '-o', 'out', '--failed', 'failed'])) };
}

describe('lists', { concurrency: 3 }, () => {
  for (const [name, parts] of Object.entries(READ)) {
    test(name, async (t) => {
      const { code, stderr, records } = await collect(t, parts);
      const expected = parts.at(-1);
      const got = Object.fromEntries([
        ...records('out').map(({ line, id, body }) => [line, id.length === 32 ? body : `${body} ${id}`]),
        ...records('failed').map(({ line, error }) => [line, expected[line]?.test?.(error) ? expected[line] : error]),
      ]);
      assert.deepEqual(got, expected);
      assert.equal(stderr.includes('has no items'), Object.keys(expected).length === 0);
      assert.equal(code, records('failed').length > 0 ? 1 : 0);
    });
  }

  for (const [name, parts] of Object.entries(REFUSED)) {
    test(`${name} is refused`, async (t) => {
      const { code, stderr, requests, cwd } = await collect(t, parts);
      assert.match(stderr, parts.at(-1));
      assert.deepEqual([code, requests.length, readdirSync(cwd)], [2, 0, ['list']]);
    });
  }

  test('a URL in place of the list is refused without being quoted, but a file may have any name', async (t) => {
    const { run } = workspace(t, { 'export?page=1': '' });
    for (const url of [
      'http://localhost/',
      'ftp://me:secret@localhost',
      'me:secret@localhost',
      'localhost/?key=secret',
    ]) {
      const { code, stderr } = await run(['collect', url]);
      assert.deepEqual([code, stderr], [2, 'forbear: collect takes a file of URLs, not a URL\n']);
    }
    assert.deepEqual(
      [(await run(['collect', 'export?page=1'])).code, (await run(['collect', 'absent'])).code],
      [0, 26],
    );
  });

  test('an item is fetched before the list has ended, and Ctrl-C does not wait for the rest', async (t) => {
    const { url, requests } = await serve(t, (_, response) => response.end());
    const { child, done } = start([...command, 'collect', '-'], { input: `${url}/a\n`, keepInputOpen: true });
    await until(() => requests.length === 1);
    child.kill('SIGINT');
    assert.equal((await done).code, 130);
  });
});
