import type { Journal, JournalRecord } from './collect.js';

/** A journal in a file. Its methods are synchronous. */
export interface FileJournal extends Journal {
  /** The latest record under `id`. */
  get(id: string): JournalRecord | undefined;
  /** Appends one line, which survives the death of the process once this returns. If it throws, nothing was added. */
  set(id: string, record: JournalRecord): void;
  /** Flushes the file to the disk and lets another writer open it. The end of the process frees it too. */
  close(): void;
}

/**
 * Opens a journal for `collect`, creating the file if there is none.
 *
 * @throws an `Error` whose `code` is `ERR_JOURNAL_LOCKED` if another writer has the file, `ERR_JOURNAL_FORMAT` if it
 * is not a journal or is damaged, or `ERR_JOURNAL_VERSION` if a newer release wrote it. The file is left untouched.
 * @example
 * const journal = fileJournal('parts.journal');
 * for await (const result of client.collect(urls, { journal })) console.log(result.outcome);
 * journal.close();
 */
export declare function fileJournal(path: string | URL): FileJournal;

/** Keeps cookies between requests. The `CookieJar` of tough-cookie is one. */
export interface CookieJar {
  /** The value of the `Cookie` header for a URL, which may be empty. */
  getCookieString(url: string): string | PromiseLike<string>;
  /** Takes the value of one `Set-Cookie` header. If it throws, that cookie is dropped. */
  setCookie(cookie: string, url: string): unknown;
}

/** Finds the addresses of a name, as Node's `dns.lookup` does. */
export type NameLookup = (
  hostname: string,
  options: { all: true; hints: number },
  callback: (error: Error | null, address?: string | { address: string; family: number }[], family?: number) => void,
) => void;

export interface NodeTransportOptions {
  /**
   * The most sockets that are open, idle ones included. A request that finds none free waits for one.
   * @default three quarters of the process's limit on open files, with a wait of at most 5 s
   */
  maxSockets?: number | undefined;
  /**
   * Replaces name resolution. Requests for one name share a call, whose answer is kept for 30 s.
   * @default DNS, and `dns.lookup` for the names that only the system knows
   */
  lookup?: NameLookup | undefined;
  /**
   * Refuses loopback, private, link-local and other special addresses, at each connection. A client's call then ends
   * unsent as `not-retryable`. Behind a proxy, only `localhost` and an address in the URL itself can be judged.
   * @default false
   */
  publicOnly?: boolean | undefined;
  /**
   * An HTTP or HTTPS proxy, which may have credentials in its URL. `''` means none.
   * @default the one in http_proxy, https_proxy or all_proxy, read as curl reads them
   */
  proxy?: string | URL | undefined;
  /**
   * The hosts that are reached without the proxy: domains, addresses and CIDR ranges separated by commas, or `*`.
   * @default none if `proxy` is given, and otherwise those in no_proxy
   */
  noProxy?: string | undefined;
  /**
   * Sends plain HTTP through a CONNECT tunnel too. Without it only HTTPS is tunnelled, and the proxy forwards the rest.
   * @default false
   */
  proxyTunnel?: boolean | undefined;
  /**
   * The time to open a connection: the name lookup, all of the host's addresses, a proxy's tunnel and TLS. It may be
   * `Infinity`.
   * @default 10000
   */
  connectTimeoutMs?: number | undefined;
  /**
   * The only certificates to trust, as PEM text.
   * @default the file in CURL_CA_BUNDLE or SSL_CERT_FILE, or else Node's own; with those in NODE_EXTRA_CA_CERTS
   */
  ca?: string | undefined;
  /**
   * Accepts any certificate from a server, so that whoever is on the path can read and change the traffic. That of an
   * HTTPS proxy is still checked.
   * @default false
   */
  insecure?: boolean | undefined;
  /**
   * Uses HTTP/2 with a server that offers it over TLS.
   * @default true
   */
  http2?: boolean | undefined;
  /**
   * Asks for gzip, deflate and br unless the request has its own `Accept-Encoding`, and decodes them. The response
   * keeps its `Content-Encoding` and `Content-Length`. With `false`, a body is given as it was sent.
   * @default true
   */
  decompress?: boolean | undefined;
  /**
   * Gives each request its cookies and takes those of each response, redirects included.
   * @default no cookies are kept
   */
  cookieJar?: CookieJar | undefined;
}

/** A `fetch`. Of `init` it uses `method`, `headers`, `body`, `signal` and `redirect`. */
export interface NodeTransport {
  (input: string | URL | Request, init?: RequestInit): Promise<Response>;
  /**
   * Closes every connection. Requests in flight and later ones fail with `ERR_TRANSPORT_CLOSED`. Idle connections do
   * not keep a process alive, so a program that is about to end need not call it.
   */
  close(): Promise<void>;
}

/**
 * A transport for `createClient({ fetch })`, with keep-alive, HTTP/2 and proxies. Unlike Node's own `fetch`, it fails on
 * a compressed or chunked body that lacks its end, so that the client can fetch it again.
 *
 * @throws {TypeError | RangeError} for a bad or unknown option.
 * @example
 * const client = createClient({ fetch: nodeTransport({ proxy: 'http://proxy.example:3128' }) });
 */
export declare function nodeTransport(options?: NodeTransportOptions): NodeTransport;

/**
 * A `read` that streams the body to a file, and gives its path. The file appears whole or not at all: a failure or a
 * 304 leaves an earlier one as it was. The folder must exist, and `maxBodyBytes` still applies. A `.gz` file stays
 * compressed, although its server may call that an encoding.
 *
 * @example
 * await client.request(url, { read: saveTo('catalog.zip'), maxBodyBytes: Infinity });
 */
export declare function saveTo(path: string | URL): (response: Response) => Promise<string>;

export interface FileCache {
  match(request: Request | URL | string): Promise<Response | undefined>;
  put(request: Request | URL | string, response: Response): Promise<void>;
}

/**
 * A `cache` for a client, in a folder that is created when it is first needed. Several processes may share one. It
 * stores no request header and no `Set-Cookie`. Delete the folder to empty it.
 */
export declare function fileCache(folder: string | URL): FileCache;
