// Connections: direct, through a proxy that forwards plain HTTP, or through a proxy's tunnel for HTTPS.

import type { Socket } from 'node:net';
import { Agent, buildConnector, Client, type Dispatcher } from 'undici';
import { codeOf } from '../failure.ts';
import { basicCredentials } from './proxies.ts';

export interface Timeouts {
  connectMs: number;
  /** The longest silence from a server. */
  stallMs: number;
}

export interface Route {
  dispatcher: Dispatcher;
  origin: string;
  path: string;
  headers: Record<string, string>;
}

export class Routes {
  readonly #agents = new Map<string, Agent>();
  readonly #connect: buildConnector.connector;
  readonly #connectMs: number;
  readonly #stallMs: number;

  constructor({ connectMs, stallMs }: Timeouts) {
    // To undici, 0 means no limit.
    this.#connectMs = connectMs === Infinity ? 0 : connectMs;
    this.#stallMs = stallMs === Infinity ? 0 : stallMs;
    const connect = buildConnector({ timeout: this.#connectMs });
    // undici would take the certificate's expected name from a Host header. curl takes it from the URL.
    this.#connect = ({ servername: _fromHostHeader, ...options }, callback) =>
      connect(options, (...result) => {
        result[1]?.prependListener('error', keepResetAnError);
        callback(...result);
      });
  }

  to(url: URL, proxy: URL | undefined): Route {
    // `search` is empty for a lone question mark, which a server may tell from none.
    const path = url.pathname + (url.search || (/^[^#]*\?/.test(url.href) ? '?' : ''));
    const direct = { origin: url.origin, path, headers: {} };
    if (!proxy) return { ...direct, dispatcher: this.#agent('direct', this.#connect) };
    if (url.protocol === 'https:')
      return { ...direct, dispatcher: this.#agent(proxy.href, this.#tunnelThrough(proxy)) };
    const dispatcher = this.#agent('forwarded', this.#connectToProxy);
    return { dispatcher, origin: proxy.origin, path: url.origin + path, headers: proxyHeaders(proxy, url.host) };
  }

  #agent(key: string, connect: buildConnector.connector): Agent {
    const agent =
      this.#agents.get(key) ??
      new Agent({
        connect,
        headersTimeout: this.#stallMs,
        bodyTimeout: this.#stallMs,
        maxHeaderSize: MOST_HEADER_BYTES,
      });
    this.#agents.set(key, agent);
    return agent;
  }

  readonly #connectToProxy: buildConnector.connector = (options, callback) => {
    this.#connect(options, (error, socket) => {
      if (!error) return callback(null, socket);
      const isDns = /^(ENOTFOUND|EAI_)/.test(codeOf(error) ?? '');
      callback(isDns ? Object.assign(new Error('dns lookup failed'), { code: 'ERR_PROXY_DNS' }) : error, null);
    });
  };

  /** undici's ProxyAgent puts no limit on the wait for a tunnel, and reconnects for ever to a proxy that hangs up. */
  #tunnelThrough(proxy: URL): buildConnector.connector {
    return (options, callback) => {
      const target = `${options.host}${options.port ? '' : ':443'}`;
      const client = new Client(proxy.origin, { connect: this.#connectToProxy, headersTimeout: this.#connectMs });
      client.connect({ path: target, headers: proxyHeaders(proxy, target) } as Dispatcher.ConnectOptions).then(
        ({ statusCode, socket }) => {
          if (statusCode < 300) return this.#connect({ ...options, httpSocket: socket as Socket }, callback);
          socket.destroy();
          // The library knows a refused tunnel by these words.
          callback(Object.assign(new Error(`Proxy response (${statusCode})`), { code: `PROXY_${statusCode}` }), null);
        },
        (error: Error) => {
          const hungUp = codeOf(error) === 'UND_ERR_SOCKET';
          callback(hungUp ? Object.assign(new Error('The proxy hung up'), { code: 'ECONNRESET' }) : error, null);
        },
      );
    };
  }
}

/** As many as curl takes. Node's 16 KB is too few for some sites' cookies. */
const MOST_HEADER_BYTES = 300 * 1024;

/** undici takes ECONNRESET for the end of a body that has no stated length, and would pass half of one as whole. */
function keepResetAnError(error: NodeJS.ErrnoException): void {
  if (error.code === 'ECONNRESET') error.code = 'ECONNRESET_BY_PEER';
}

function proxyHeaders(proxy: URL, host: string): Record<string, string> {
  const credentials = basicCredentials(proxy);
  return credentials ? { host, 'proxy-authorization': credentials } : { host };
}
