// The lowest layer: sends one request, through a proxy if there is one, on a connection that is kept for the next.

import type { NodeTransportOptions } from '../../types/node.d.ts';
import { codedError, codeOf } from '../errors.ts';
import { canSendAgain, type Message, type Reply } from '../message.ts';
import { Proxies, proxyHeaders } from '../proxies.ts';
import { type Connection, Http1Required, isSafeToResend, Unanswered, type Upstream } from './connection.ts';
import { Connector, hostnameOf, type Resolved } from './connector.ts';
import { checkProxied } from './public-only.ts';
import { Sockets } from './sockets.ts';

const MOST_HTTP1_ORIGINS = 4096;

/** One request's search for a connection. */
interface Need {
  upstream: Upstream;
  message: Message;
  /** Whether it may take a connection that is open, and may wait for one that another is opening. */
  mayReuse: boolean;
  mayShare: boolean;
  resolved?: Resolved;
  hasWaited?: boolean;
}

export class Pool {
  readonly #connections = new Map<string, Set<Connection>>();
  /** The connections being opened that may turn out to speak HTTP/2, and so to have room for all. */
  readonly #opening = new Map<string, Promise<boolean>>();
  readonly #sockets: Sockets;
  readonly #connector: Connector;
  readonly #proxies: Proxies;
  readonly #alwaysTunnels: boolean;
  readonly #mayUseHttp2: boolean;
  readonly #isPublicOnly: boolean;
  /** Those that have asked for HTTP/1.1. The oldest is first. */
  readonly #http1Origins = new Set<string>();
  #closure: Error | undefined;

  constructor(options: NodeTransportOptions) {
    this.#connector = new Connector(options);
    this.#sockets = new Sockets(options.maxSockets);
    this.#mayUseHttp2 = options.http2 !== false;
    this.#isPublicOnly = options.publicOnly === true;
    this.#proxies = new Proxies(options);
    this.#alwaysTunnels = options.proxyTunnel === true;
  }

  readonly send = async (given: Message): Promise<Reply> => {
    const upstream = this.#upstreamOf(given.url);
    if (this.#isPublicOnly && (upstream.tunnel || upstream.isForwarded)) await checkProxied(hostnameOf(given.url));
    const message = upstream.isForwarded ? forwarded(given, upstream.server) : given;
    const need: Need = { upstream, message, mayReuse: true, mayShare: true };
    for (;;) {
      const kept = need.mayReuse ? this.#find(upstream, message) : undefined;
      const connection = kept ?? (await this.#obtain(need));
      try {
        if (connection) return await this.#sendOn(connection, upstream, message);
      } catch (error) {
        if (!(error instanceof Unanswered)) throw error;
        if (error instanceof Http1Required) {
          this.#keepToHttp1(given.url.origin);
          if (canSendAgain(message)) return this.send(given);
        }
        const maySendAgain = error.mayHaveArrived ? kept && isSafeToResend(message) : canSendAgain(message);
        if (!need.mayReuse || !maySendAgain) throw error.cause;
        // The server had given the connection up, which says nothing about the server's health.
        need.mayReuse = need.mayShare = false;
      }
    }
  };

  close(): void {
    this.#closure = codedError('ERR_TRANSPORT_CLOSED', 'The transport has been closed');
    this.#connector.close(this.#closure);
    this.#sockets.wakeAll();
    for (const group of this.#connections.values()) for (const connection of group) connection.close(this.#closure);
  }

  #upstreamOf(url: URL): Upstream {
    // `search` is empty for a lone question mark, which a server may tell from none.
    const path = url.pathname + (url.search || (/^[^#]*\?/.test(url.href) ? '?' : ''));
    const proxy = this.#proxies.for(url);
    if (proxy && url.protocol === 'http:' && !this.#alwaysTunnels) {
      return {
        key: `via ${proxy.href}`,
        server: proxy,
        tunnel: undefined,
        isForwarded: true,
        mayUseHttp2: false,
        target: url.origin + path,
      };
    }
    const mayUseHttp2 = this.#mayUseHttp2 && url.protocol === 'https:' && !this.#http1Origins.has(url.origin);
    const key = mayUseHttp2 ? `h2 ${url.origin}` : url.origin;
    return { key, server: url, tunnel: proxy, isForwarded: false, mayUseHttp2, target: path };
  }

  #keepToHttp1(origin: string): void {
    const [oldest] = this.#http1Origins.add(origin);
    if (oldest && this.#http1Origins.size > MOST_HTTP1_ORIGINS) this.#http1Origins.delete(oldest);
  }

  #find({ key }: Upstream, message: Message): Connection | undefined {
    for (const connection of this.#connections.get(key) ?? []) if (connection.takes(message)) return connection;
    return undefined;
  }

  /** Opens a connection. If it had to wait for room it gives none, since another connection may be free by then. */
  async #obtain(need: Need): Promise<Connection | undefined> {
    const { upstream, message } = need;
    if (this.#closure) throw this.#closure;
    if (!need.resolved) {
      need.resolved = await this.#connector.resolve(upstream, message.signal);
      return undefined;
    }
    const mayShare = need.mayShare && this.#mayBeHttp2(upstream);
    const opening = mayShare ? this.#opening.get(upstream.key) : undefined;
    if (opening) {
      // This request may have been woken for a socket that it will not take.
      this.#sockets.wakeNext();
      need.mayShare = await untilAborted(opening, message.signal);
      return undefined;
    }
    if (!this.#sockets.reserve()) {
      await this.#sockets.wait(message.signal, need.hasWaited === true);
      need.hasWaited = true;
      return undefined;
    }
    const opened = this.#open(upstream, need.resolved, message);
    if (mayShare) this.#share(upstream.key, opened, message.signal);
    return opened;
  }

  /** Others wait for this connection. They fail with it, unless its own request was aborted. */
  #share(key: string, opened: Promise<Connection>, signal: AbortSignal | undefined): void {
    const isShareable = opened
      .then(
        ({ facts }) => facts.isHttp2,
        (error) => signal?.aborted || Promise.reject(error),
      )
      .finally(() => this.#opening.delete(key));
    isShareable.catch(() => {});
    this.#opening.set(key, isShareable);
  }

  #mayBeHttp2({ key, mayUseHttp2 }: Upstream): boolean {
    if (!mayUseHttp2) return false;
    const [known] = this.#connections.get(key) ?? [];
    return known?.facts.isHttp2 ?? true;
  }

  async #open(upstream: Upstream, resolved: Resolved, { signal }: Message): Promise<Connection> {
    const { connection, socket } = await this.#connector.open(upstream, resolved, signal).catch((error) => {
      this.#sockets.settle(undefined);
      if (/^E[MN]FILE$/.test(codeOf(error) ?? '')) this.#sockets.closeIdle();
      throw error;
    });
    this.#sockets.settle(connection);
    connection.onIdle = () => this.#sockets.setIdle(connection, true);
    const group = this.#connections.get(upstream.key) ?? new Set();
    this.#connections.set(upstream.key, group.add(connection));
    socket.once('close', () => {
      this.#sockets.remove(connection);
      group.delete(connection);
      if (group.size === 0) this.#connections.delete(upstream.key);
    });
    const reason = this.#closure ?? (signal?.aborted && signal.reason);
    if (reason) connection.close(reason);
    return connection;
  }

  #sendOn(connection: Connection, { target }: Upstream, message: Message): Promise<Reply> {
    if (this.#closure) throw this.#closure;
    message.signal?.throwIfAborted();
    this.#sockets.setIdle(connection, false);
    message.onConnection?.(connection.facts);
    return connection.send(message, target);
  }
}

function forwarded(message: Message, proxy: URL): Message {
  return {
    ...message,
    headers: new Map([...Object.entries(proxyHeaders(proxy, message.url.host)), ...message.headers]),
  };
}

function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal?.reason);
    signal?.addEventListener('abort', onAbort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', onAbort));
  });
}
