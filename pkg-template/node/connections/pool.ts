// The lowest layer: sends one request, through a proxy if there is one, on a connection that is kept for the next.

import type { NodeTransportOptions } from '../../types/node.d.ts';
import { codedError, codeOf } from '../errors.ts';
import { canSendAgain, type Message, type Reply } from '../message.ts';
import { Proxies, proxyHeaders } from '../proxies.ts';
import { type Connection, isSafeToResend, type Route, Unanswered } from './connection.ts';
import { Connector, type Resolved } from './connector.ts';
import { Sockets } from './sockets.ts';

/** One request's search for a connection. */
interface Need {
  route: Route;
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
  #closure: Error | undefined;

  constructor(options: NodeTransportOptions) {
    this.#connector = new Connector(options);
    this.#sockets = new Sockets(options.maxSockets);
    this.#mayUseHttp2 = options.http2 !== false;
    this.#proxies = new Proxies(options);
    this.#alwaysTunnels = options.proxyTunnel === true;
  }

  readonly send = async (given: Message): Promise<Reply> => {
    const route = this.#routeTo(given.url);
    const message = route.isForwarded ? forwarded(given, route.server) : given;
    const need: Need = { route, message, mayReuse: true, mayShare: true };
    for (;;) {
      const kept = need.mayReuse ? this.#find(route, message) : undefined;
      const connection = kept ?? (await this.#obtain(need));
      try {
        if (connection) return await this.#sendOn(connection, route, message);
      } catch (error) {
        if (!(error instanceof Unanswered)) throw error;
        if (!kept || !(error.mayHaveArrived ? isSafeToResend(message) : canSendAgain(message))) throw error.cause;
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

  #routeTo(url: URL): Route {
    // `search` is empty for a lone question mark, which a server may tell from none.
    const path = url.pathname + (url.search || (/^[^#]*\?/.test(url.href) ? '?' : ''));
    const proxy = this.#proxies.for(url);
    if (proxy && url.protocol === 'http:' && !this.#alwaysTunnels) {
      return {
        key: `via ${proxy.href}`,
        server: proxy,
        tunnel: undefined,
        isForwarded: true,
        target: url.origin + path,
      };
    }
    return { key: url.origin, server: url, tunnel: proxy, isForwarded: false, target: path };
  }

  #find({ key }: Route, message: Message): Connection | undefined {
    for (const connection of this.#connections.get(key) ?? []) if (connection.takes(message)) return connection;
    return undefined;
  }

  /** Opens a connection, or gives none after a wait at whose end another's may be free. */
  async #obtain(need: Need): Promise<Connection | undefined> {
    const { route, message } = need;
    if (this.#closure) throw this.#closure;
    if (!need.resolved) {
      need.resolved = await this.#connector.resolve(route, message.signal);
      return undefined;
    }
    const mayShare = need.mayShare && this.#mayBeHttp2(route);
    const opening = mayShare ? this.#opening.get(route.key) : undefined;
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
    const opened = this.#open(route, need.resolved, message);
    if (mayShare) this.#share(route.key, opened, message.signal);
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

  #mayBeHttp2({ key, server, isForwarded }: Route): boolean {
    if (!this.#mayUseHttp2 || isForwarded || server.protocol !== 'https:') return false;
    const [known] = this.#connections.get(key) ?? [];
    return known?.facts.isHttp2 ?? true;
  }

  async #open(route: Route, resolved: Resolved, { signal }: Message): Promise<Connection> {
    const { connection, socket } = await this.#connector.open(route, resolved, signal).catch((error) => {
      this.#sockets.settle(undefined);
      if (/^E[MN]FILE$/.test(codeOf(error) ?? '')) this.#sockets.closeIdle();
      throw error;
    });
    this.#sockets.settle(connection);
    connection.onIdle = () => this.#sockets.setIdle(connection, true);
    const group = this.#connections.get(route.key) ?? new Set();
    this.#connections.set(route.key, group.add(connection));
    socket.once('close', () => {
      this.#sockets.remove(connection);
      group.delete(connection);
      if (group.size === 0) this.#connections.delete(route.key);
    });
    const reason = this.#closure ?? (signal?.aborted && signal.reason);
    if (reason) connection.close(reason);
    return connection;
  }

  #sendOn(connection: Connection, { target }: Route, message: Message): Promise<Reply> {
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
