// The hosts of a wide list: a resolver, and one server behind a loopback address for each of them.

import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:http';
import packet from 'dns-packet';
import { freePort } from '../../js-tests/support/server.js';

const URLS_PER_HOST = 5;
/** It has no factor in common with any list's length, so steps of it visit each URL once, far from its neighbours. */
const STRIDE = 618_041;

/** @type {(hosts: number, badShare: number) => Promise<{ urls: string[], healthy: number }>} */
export async function startWorld(hosts, badShare) {
  const kindOf = (host) => ['hangs', 'refuses', 'unanswered'][Math.floor((host % 100) / (100 * badShare))] ?? 'healthy';
  const numberIn = (name) => Number(/\d+/.exec(name)?.[0]);

  const resolver = createSocket({ type: 'udp4', recvBufferSize: 1 << 22 }).on(
    'message',
    (message, { port, address }) => {
      const { id, questions } = packet.decode(message);
      const [{ name, type }] = questions;
      const host = numberIn(name);
      if (kindOf(host) === 'unanswered') return;
      const data = `127.${1 + (host >> 15)}.${(host >> 7) & 255}.${1 + (host & 127)}`;
      const answers = type === 'A' ? [{ name, type, ttl: 300, data }] : [];
      const flags = packet.RECURSION_DESIRED | packet.RECURSION_AVAILABLE;
      resolver.send(packet.encode({ id, type: 'response', flags, questions, answers }), port, address);
    },
  );
  await once(resolver.bind(53, '127.0.0.1'), 'listening');

  const server = createServer(({ headers, url }, response) => {
    if (kindOf(numberIn(headers.host)) === 'hangs') return;
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ record: url }));
  });
  await once(server.listen({ port: 0, host: '0.0.0.0', backlog: 4096 }), 'listening');

  const [openPort, closedPort, count] = [server.address().port, await freePort(), hosts * URLS_PER_HOST];
  let healthy = 0;
  const urls = Array.from({ length: count }, (_, index) => {
    const item = (index * STRIDE) % count;
    const host = Math.floor(item / URLS_PER_HOST);
    if (kindOf(host) === 'healthy') healthy++;
    return `http://host${host}.test:${kindOf(host) === 'refuses' ? closedPort : openPort}/${item}`;
  });
  return { urls, healthy };
}
