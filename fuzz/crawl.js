// Feeds forbear/crawl mutated sitemaps, feeds, pages and Link headers: `node fuzz/crawl.js SECONDS [SEED]`.

import assert from 'node:assert/strict';
import { createClient } from 'forbear';
import { nextLink, readPage, sitemap } from 'forbear/crawl';

const SAMPLES = [
  '<urlset><url><loc>http://a.test/1</loc><lastmod>2026</lastmod></url><url>http://a.test/2</url><url><loc/></url></urlset>',
  '<s:urlset xmlns:s="s"><s:url><s:loc><![CDATA[/a?b&c]]></s:loc></s:url></s:urlset>',
  '<rss><channel><item><link>news/1</link><guid isPermaLink="false">7</guid><pubDate>x</pubDate></item></channel></rss>',
  '<feed xml:base="/blog/"><entry xml:base="../"><link rel="alternate" href="a"/><updated>1</updated></entry></feed>',
  'http://a.test/1\r\n# note\nhttps://a.test/é',
  '<meta charset=latin1><base href="//b.test/x/"><a href="a?é#b"><meta http-equiv=refresh content="0; url=/c">',
  '</a?page=2>; rel="next last"; results="true", <b>; title="x,y"; rel=prev',
];
const PAGE = 'http://a.test/map';

let state = Number(process.argv[3] ?? 1);

/** @type {(bound: number) => number} */
function below(bound) {
  state = (state * 48_271) % 2_147_483_647;
  return state % bound;
}

/** @returns {Buffer} */
function mutant() {
  const sample = () => Buffer.from(SAMPLES[below(SAMPLES.length)]);
  let bytes = sample();
  for (let edits = 1 + below(5); edits > 0; edits--) {
    const [at, from] = [below(bytes.length + 1), below(100)];
    const insertions = [Buffer.of(), Buffer.of(below(256)), sample().subarray(from, from + below(40))];
    bytes = Buffer.concat([bytes.subarray(0, at), insertions[below(3)], bytes.subarray(at + below(4))]);
  }
  return bytes;
}

/** @type {(body: Buffer | null, headers?: Record<string, string>) => Response} */
const responseWith = (body, headers) => Object.defineProperty(new Response(body, { headers }), 'url', { value: PAGE });

/** @type {(url: string) => void} */
const assertHttp = (url) => assert.match(new URL(url).protocol, /^https?:$/);

/** A parser may refuse its input, but only with a `ContentError`. @type {(bytes: Buffer) => Promise<void>} */
async function check(bytes) {
  (await readPage(responseWith(bytes, { 'content-type': 'text/html' }))).links.forEach(assertHttp);
  try {
    assertHttp(nextLink(responseWith(null, { link: bytes.toString('latin1').replace(/[\0\r\n]/g, '') })) ?? PAGE);
  } catch (error) {
    assert.equal(error.name, 'ContentError');
  }
  const client = createClient({ fetch: async () => responseWith(bytes), attempts: 1, perHost: { adaptive: false } });
  try {
    for await (const { url } of sitemap(client, PAGE)) assertHttp(url);
  } catch (error) {
    for (const { cause } of error.errors) assert.equal(cause?.name ?? 'ContentError', 'ContentError');
  }
}

let inputs = 0;
for (const end = Date.now() + 1000 * Number(process.argv[2] ?? 60); Date.now() < end; inputs++) {
  const bytes = mutant();
  await check(bytes).catch((cause) => {
    throw new Error(`It fails on the bytes ${bytes.toString('hex')}`, { cause });
  });
}
console.log(`${inputs} inputs passed`);
