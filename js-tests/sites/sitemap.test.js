import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { sitemap } from 'forbear/crawl';
import { all, siteClient } from './site.js';

const MAP = 'http://a.test/map?secret';
const wrap = (root, tag) => (paths) =>
  `<${root}>${paths.map((path) => `<${tag}><loc>http://a.test${path}</loc></${tag}>`).join('')}</${root}>`;
const [urlset, index] = [wrap('urlset', 'url'), wrap('sitemapindex', 'sitemap')];

/** `files` maps paths to bodies, and `root` is the one at MAP. */
async function read(root, files = {}) {
  const { client, paths } = siteClient((path) => (path === '/map?secret' ? root : files[path]));
  const result = { entries: [], paths: [], requested: paths };
  try {
    for await (const entry of sitemap(client, MAP)) result.entries.push(entry);
  } catch (error) {
    result.error = error;
  }
  return { ...result, paths: result.entries.map(({ url }) => url.replace('http://a.test', '')) };
}

const byteByByte = (bytes) => ReadableStream.from(Array.from(Buffer.from(bytes), (byte) => Uint8Array.of(byte)));

test('XML is read as sites write it, in any encoding and in any pieces', async () => {
  const xml = `
    <?xml version="1.0" encoding="UTF-8"?><?xml-stylesheet href="a.xsl"?><!-- made by a plugin -->
    <urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="i">
      <url><lastmod> 2026-01-15 </lastmod><loc>\r\n\thttp://a.test/?a=1&amp;b=&#50;&c=3\n</loc>
        <image:image><image:loc>http://a.test/a.png</image:loc></image:image></url>
      <url><loc><![CDATA[ http://a.test/é?a&amp;b ]]></loc><lastmod/></url>
      <URL><LOC>/relative</LOC></URL>
    </urlset>`;
  const latin1 = Buffer.from(xml.trim().replace('UTF-8', 'ISO-8859-1'), 'latin1');
  const saved = [xml, `\ufeff${xml}`, Buffer.from(`\ufeff${xml}`, 'utf16le'), latin1, gzipSync(xml)];
  const prefixed = xml.replace(/<(\/?)(urlset|url|loc|lastmod)\b/gi, '<$1s:$2');
  for (const body of [...saved, ...saved.map(byteByByte), prefixed]) {
    const { entries, error } = await read(body);
    assert.ifError(error);
    assert.deepEqual(entries, [
      { url: 'http://a.test/?a=1&b=2&c=3', lastModified: '2026-01-15' },
      { url: 'http://a.test/%C3%A9?a&amp;b', lastModified: null },
      { url: 'http://a.test/relative', lastModified: null },
    ]);
  }
});

test('the plain form has a URL on each line', async () => {
  const text = '\ufeff\r\nhttp://a.test/1 \r\n\r\n# note\rhttp://a.test/2';
  for (const body of [text, gzipSync(text), byteByByte(text)]) assert.deepEqual((await read(body)).paths, ['/1', '/2']);
});

test('indexes are followed, each file once', async () => {
  const files = { '/a.gz': gzipSync(urlset(['/1'])), '/b': index(['/map?secret', '/c']), '/c': 'http://a.test/2' };
  const { paths, requested, error } = await read(index(['/a.gz', '/b', '/a.gz']), files);
  assert.deepEqual([paths, requested().length, error], [['/1', '/2'], 4, undefined]);
});

test('a file is fetched only when its entries are wanted', async () => {
  const { client, paths } = siteClient((path) => (path === '/map?secret' ? index(['/a', '/b']) : urlset(['/1'])));
  await sitemap(client, MAP).next();
  assert.deepEqual(paths(), ['/map?secret', '/a']);
});

test("it is a list for collect, even with one of the host's slots", async () => {
  const { client } = siteClient((path) => (path === '/map?secret' ? urlset(['/1', '/2', '/3']) : path), {
    perHost: { concurrency: 1 },
  });
  const results = await all(client.collect(sitemap(client, MAP), { maxPending: 1 }));
  assert.deepEqual(
    results.map(({ value }) => value),
    ['/1', '/2', '/3'],
  );
});

test('what cannot be read is reported by name, after all that can', async () => {
  const files = { '/odd': 'http://a.test/1\na.test/no-scheme', '/good': urlset(['/2']) };
  const { paths, error } = await read(index(['/gone', '/odd', '/good']), files);
  assert.deepEqual(paths, ['/1', '/2']);
  assert.deepEqual(
    error.errors.map(({ message }) => message),
    [
      'Sitemap http://a.test/gone: The request failed (not-retryable, not-found, status 404)',
      'Sitemap http://a.test/odd: No valid http(s) URL is in 1 of the 2 entries, first in entry 2',
    ],
  );
});

test('a file that is cut short is fetched again, and repeats no entry', async () => {
  const whole = urlset(['/1', '/2']);
  const bodies = [whole.slice(0, -20), gzipSync(whole).subarray(0, 40), whole];
  const { client } = siteClient(() => bodies.shift(), { attempts: 3 });
  assert.equal((await all(sitemap(client, MAP))).length, 2);
});

test('a file that is no sitemap, or is past a limit, is refused by name', async () => {
  const lines = (count) => 'http://a.test/1\n'.repeat(count);
  assert.equal((await read(lines(50_000))).entries.length, 50_000);
  const mebibyte = gzipSync(Buffer.alloc(1 << 20, ' '));
  for (const [body, message] of [
    [lines(50_001), /more than the 50,000 entries/],
    [Buffer.concat(Array(51).fill(mebibyte)), /larger than the 50 MiB/],
    [`<urlset>${'<a>'.repeat(100)}`, /nests elements more than 64 deep/],
    ['<!DOCTYPE html><title>Not found</title>', /an HTML page/],
    [
      `<feed xml:base="/${'b'.repeat(50_000)}/">${'<entry><link href="a"/></entry>'.repeat(2000)}</feed>`,
      /50 million characters/,
    ],
    ['<svg></svg>', /not a sitemap: its first element/],
    ['{"error":1}', /lists no http\(s\) URL/],
    [' \n', /is empty/],
  ]) {
    const { entries, error } = await read(body);
    assert.equal(entries.length, 0);
    assert.match(error.message, /^Sitemap http:\/\/a.test\/map: /);
    assert.match(error.message, message);
  }
});

test('indexes that never end are followed five deep', async () => {
  const { client, paths } = siteClient((path) => index([`${path}1`]));
  await assert.rejects(all(sitemap(client, MAP)), /nested more than 5 deep/);
  assert.equal(paths().length, 6);
});

test('a feed is read as a sitemap, with its relative links', async () => {
  const rss = `<rss><channel><link>/channel</link><item><link>news/1</link><pubDate>Thu, 15 Jan 2026</pubDate></item>
    <item><guid>http://a.test/2</guid></item></channel></rss>`;
  const rdf = '<rdf:RDF><channel><link>/channel</link></channel><item><link>/3</link></item></rdf:RDF>';
  const atom = `<feed xml:base="/blog/"><link href="/feed"/><entry><link rel="edit" href="/edit"/><link href="4"/>
    <updated>2026-01-15</updated></entry></feed>`;
  const results = await Promise.all([rss, rdf, atom].map((feed) => read(feed)));
  for (const { error } of results) assert.ifError(error);
  assert.deepEqual(
    results.map(({ paths }) => paths),
    [['/news/1', '/2'], ['/3'], ['/blog/4']],
  );
  assert.deepEqual(
    results.map(({ entries }) => entries[0].lastModified),
    ['Thu, 15 Jan 2026', null, '2026-01-15'],
  );
});

test('an entry without its <loc> is read, and an empty one is named', async () => {
  const pages = '<urlset><url>http://a.test/1</url><url><loc/></url><url><loc>http://a.test/2</loc></url></urlset>';
  const { paths, error } = await read('<sitemapindex><sitemap>http://a.test/pages</sitemap></sitemapindex>', {
    '/pages': pages,
  });
  assert.deepEqual(paths, ['/1', '/2']);
  assert.match(error.errors[0].message, /entry 2\b/i);
});

test('a file that always lacks its end gives its whole entries, and then the error', async () => {
  const { paths, error } = await read(urlset(['/1', '/2', '/345']).replace(/5<.*/, ''));
  assert.deepEqual(paths, ['/1', '/2']);
  assert.match(error.errors[0].message, /cut short|attempt/);
});
