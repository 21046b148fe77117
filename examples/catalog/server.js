// A parts catalog on loopback that misbehaves the way real ones do.

import { once } from 'node:events';
import { createServer } from 'node:http';

const PAGES = 12;

/**
 * What a page answers to its first requests, before it works.
 * @type {Record<number, [status: number, headers?: Record<string, string>][]>}
 */
const TROUBLE = {
  2: [[503]],
  4: [[429, { 'retry-after': '1' }]],
  5: [[503], [503]],
  7: [[404]],
  9: [[429, { 'retry-after': '1' }]],
  10: [[401]],
};

/**
 * Starts the catalog, and its supplier, which is a host of its own and asks for an hour's pause.
 * @returns {Promise<{ urls: string[], close: () => void }>}
 */
export async function startCatalog() {
  const trouble = structuredClone(TROUBLE);
  const catalog = createServer((request, response) => {
    const page = Number(request.url?.split('/').pop());
    const [status, headers] = trouble[page]?.shift() ?? [200];
    response.writeHead(status, headers).end(status === 200 ? JSON.stringify({ sku: `P-${1000 + page}` }) : undefined);
  });
  const supplier = createServer((_request, response) => response.writeHead(503, { 'retry-after': '3600' }).end());

  const servers = [catalog, supplier];
  await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
  const [parts, stock] = servers.map((server) => `http://127.0.0.1:${server.address().port}`);
  return {
    urls: [...Array.from({ length: PAGES }, (_, index) => `${parts}/parts/${index + 1}`), `${stock}/supplier/stock`],
    close() {
      for (const server of servers) server.close();
    },
  };
}
