// Opening a connection: the lookup, TCP, a proxy's tunnel and TLS, all under one time limit.

import type { Socket } from 'node:net';
import type { SecureContext, TLSSocket } from 'node:tls';
import type { buildConnector, Dispatcher } from 'undici';
import type { NodeTransportOptions } from '../../types/node.d.ts';
import { codedError, codeOf } from '../errors.ts';
import { lazyImport } from '../lazy-import.ts';
import { type ConnectionFacts, headerPairs } from '../message.ts';
import { proxyHeaders } from '../proxies.ts';
import { trustedContext } from './certificates.ts';
import type { Connection, Upstream } from './connection.ts';
import { clientOn, Http1Connection, type Undici } from './http1.ts';
import { Http2Connection } from './http2.ts';
import { Names } from './names.ts';
import { publicAmong } from './public-only.ts';
import { connectToAny } from './tcp.ts';

const DEFAULT_CONNECT_TIMEOUT_MS = 10_000;
/** A longer timer would fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Whom a handshake is with. */
type Peer = 'proxy' | 'origin' | 'http1Origin';

interface Opened {
  connection: Connection;
  socket: Socket;
}

/** The addresses of the server or of its proxy, when they were found, and how long that took. */
export interface Resolved {
  addresses: string[];
  at: number;
  tookMs: number;
}

export class Connector {
  readonly #options: NodeTransportOptions;
  readonly #pending = new Set<AbortController>();
  readonly #names: Names;
  #undici: Promise<Undici> | undefined;
  #trusted: SecureContext | undefined;
  /** They hold the TLS sessions that later handshakes resume. */
  readonly #handshakes: { [peer in Peer]?: buildConnector.connector } = {};

  constructor(options: NodeTransportOptions) {
    this.#options = options;
    this.#names = new Names(options.lookup);
  }

  async resolve({ server, tunnel, isForwarded }: Upstream, signal: AbortSignal | undefined): Promise<Resolved> {
    const [hostname, from] = [hostnameOf(tunnel ?? server), performance.now()];
    const lookUp = (limited: AbortSignal): Promise<string[]> =>
      this.#names.find(hostname, limited).catch((error: Error) => {
        throw tunnel || isForwarded ? unreachableProxy(error) : error;
      });
    const found = this.#names.known(hostname) ?? (await this.#withinLimit(0, signal, lookUp));
    // A proxy is the user's own choice, wherever it is.
    const addresses = this.#options.publicOnly && !tunnel && !isForwarded ? await publicAmong(found) : found;
    const at = performance.now();
    return { addresses, at, tookMs: at - from };
  }

  async open(upstream: Upstream, resolved: Resolved, signal: AbortSignal | undefined): Promise<Opened> {
    // A program that only wants a journal from this entry should not pay for loading undici.
    this.#undici ??= lazyImport(() => import('undici'));
    const undici = await this.#undici;
    return this.#withinLimit(resolved.tookMs, signal, (limited) => this.#open(undici, upstream, resolved, limited));
  }

  async #withinLimit<T>(
    spentMs: number,
    signal: AbortSignal | undefined,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    signal?.throwIfAborted();
    const { connectTimeoutMs = DEFAULT_CONNECT_TIMEOUT_MS } = this.#options;
    const controller = new AbortController();
    const aborted = new Promise<never>((_, reject) => {
      controller.signal.addEventListener('abort', () => reject(controller.signal.reason));
    });
    const onAbort = (): void => controller.abort(signal?.reason);
    const timeOut = (): void => controller.abort(codedError('UND_ERR_CONNECT_TIMEOUT', 'Connecting took too long'));
    const timer = setTimeout(timeOut, Math.min(Math.max(0, connectTimeoutMs - spentMs), LONGEST_TIMER_MS));
    signal?.addEventListener('abort', onAbort);
    this.#pending.add(controller);
    try {
      return await Promise.race([aborted, work(controller.signal)]);
    } catch (error) {
      controller.abort(error);
      throw error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
      this.#pending.delete(controller);
    }
  }

  close(reason: Error): void {
    for (const controller of this.#pending) controller.abort(reason);
  }

  async #open(
    undici: Undici,
    { server, tunnel, isForwarded, mayUseHttp2 }: Upstream,
    resolved: Resolved,
    signal: AbortSignal,
  ): Promise<Opened> {
    const proxy = isForwarded ? server : tunnel;
    const { socket: tcp, facts } = await connectTcp(resolved, portOf(proxy ?? server), signal).catch((error: Error) => {
      throw proxy ? unreachableProxy(error) : error;
    });
    let socket = tcp;
    if (proxy?.protocol === 'https:') socket = await this.#secure(undici, socket, proxy, 'proxy');
    if (tunnel) socket = await openTunnel(undici, socket, tunnel, server);
    if (!isForwarded && server.protocol === 'https:') {
      socket = await this.#secure(undici, socket, server, mayUseHttp2 ? 'origin' : 'http1Origin');
      facts.securedAt = performance.now();
    }
    facts.isHttp2 = (socket as TLSSocket).alpnProtocol === 'h2';
    const connection = facts.isHttp2
      ? new Http2Connection(await import('node:http2'), socket, server.origin, facts)
      : new Http1Connection(undici, socket, server.origin, facts);
    return { connection, socket };
  }

  #secure(undici: Undici, httpSocket: Socket, url: URL, peer: Peer): Promise<Socket> {
    const { ca, insecure } = this.#options;
    this.#trusted ??= trustedContext(ca);
    this.#handshakes[peer] ??= undici.buildConnector({
      timeout: 0,
      secureContext: this.#trusted,
      allowH2: peer === 'origin',
      ...(insecure && peer !== 'proxy' && { rejectUnauthorized: false }),
    });
    const handshake = this.#handshakes[peer];
    const { host, protocol, port } = url;
    return new Promise((resolve, reject) => {
      handshake({ httpSocket, hostname: hostnameOf(url), host, protocol, port }, (error, socket) =>
        error ? reject(error) : resolve(socket),
      );
    });
  }
}

async function connectTcp(
  { addresses, at: resolvedAt }: Resolved,
  port: number,
  signal: AbortSignal,
): Promise<{ socket: Socket; facts: ConnectionFacts }> {
  const socket = await connectToAny(addresses, port, signal);
  const { remoteAddress, remotePort, localAddress, localPort } = socket;
  const times = { resolvedAt, connectedAt: performance.now(), securedAt: undefined };
  return { socket, facts: { remoteAddress, remotePort, localAddress, localPort, isHttp2: false, ...times } };
}

/** The proxy's address is left out, because the client would mistake it for a redirect's target. */
function unreachableProxy(error: Error): Error {
  const code = codeOf(error) ?? '';
  if (/^(ENOTFOUND|EAI_)/.test(code)) return codedError('ERR_PROXY_DNS', "The proxy's name was not found");
  return codedError(code, `The proxy could not be reached: ${error.message}`);
}

async function openTunnel(undici: Undici, toProxy: Socket, proxy: URL, server: URL): Promise<Socket> {
  const path = `${server.hostname}:${portOf(server)}`;
  const request = { path, headers: proxyHeaders(proxy, path) } as Dispatcher.ConnectOptions;
  const {
    statusCode: status,
    headers,
    socket,
  } = await clientOn(undici, toProxy, proxy.origin)
    .connect(request)
    .catch(() => {
      throw codedError('ERR_PROXY_CLOSED', 'The proxy gave no answer to the request for a tunnel');
    });
  if (status < 300) return socket as Socket;
  // The core knows a refused tunnel by these words.
  const refusal = codedError(`PROXY_${status}`, `Proxy response (${status})`);
  throw Object.assign(refusal, { response: { status, headers: new Headers(headerPairs(headers)) } });
}

export function hostnameOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, '');
}

function portOf({ port, protocol }: URL): number {
  return Number(port || (protocol === 'https:' ? 443 : 80));
}
