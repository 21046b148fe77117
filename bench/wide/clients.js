// The clients that run under Node. Each reads a list, and writes a line for each record.

import { readFileSync } from 'node:fs';
import { httpCrawler } from '../scenarios/clients.js';

const [WORKERS, TIMEOUT_MS] = [256, 20_000];
const deliver = () => process.stdout.write('status 200\n');

/** @type {Record<string, (urls: string[]) => Promise<unknown>>} */
const CLIENTS = {
  async forbear(urls) {
    const [{ createClient }, { nodeTransport }] = await Promise.all([import('forbear'), import('forbear/node')]);
    for await (const { ok } of createClient({ fetch: nodeTransport() }).collect(urls)) if (ok) deliver();
  },
  pool(urls) {
    const left = urls.values();
    const get = (url) => fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) }).then((response) => response.text());
    const work = async () => {
      for (const url of left) await get(url).then(deliver, () => {});
    };
    return Promise.all(Array.from({ length: WORKERS }, work));
  },
  async crawlee(urls) {
    const options = { navigationTimeoutSecs: TIMEOUT_MS / 1000, maxConcurrency: WORKERS, requestHandler: deliver };
    return (await httpCrawler(options)).run(urls);
  },
};

const [name, listFile] = process.argv.slice(2);
await CLIENTS[name](readFileSync(listFile, 'utf8').trim().split('\n'));
