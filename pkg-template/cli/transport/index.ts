// The layers of `nodeTransport`, with the command's own among them.

import { readFileSync } from 'node:fs';
import { hasCertificate } from '../../node/connections/certificates.ts';
import { Pool } from '../../node/connections/pool.ts';
import { withCredentials } from '../../node/credentials.ts';
import { withDecoding } from '../../node/decoding.ts';
import { messageOf, responseOf } from '../../node/fetch.ts';
import type { Message, Reply, Send } from '../../node/message.ts';
import { plainResponseOf } from '../../node/plain-response.ts';
import { noProxyFromEnvironment } from '../../node/proxies.ts';
import { offerPlainFetch, type PlainResponse, takingPlainResponse, type Upload } from '../../platform/plain-fetch.ts';
import { CommandError, codeOf, EXIT, fileError } from '../failure.ts';
import type { Flags } from '../flags/parse.ts';
import type { Interruption } from '../interruption.ts';
import { openSink, type Sink } from '../sink.ts';
import type { Log } from '../terminal.ts';
import type { Cookies } from './cookies.ts';
import { headerBlock } from './header-block.ts';
import { Throttle } from './throttle.ts';
import { withTrace } from './trace.ts';
import { withUploadCount } from './uploads.ts';

const CURL_CONNECT_TIMEOUT_MS = 300_000;
/** Mistakes in the set-up, which would fail every request. */
const FATAL_CODES: Record<string, number> = {
  ERR_PROXY_URL_INVALID: EXIT.proxyDns,
  ERR_PROXY_URL_SCHEME: EXIT.usage,
  ERR_TLS_CERT_FILE: EXIT.certificateFile,
};

type Read<Context, Value> = (response: PlainResponse, context: Context) => Promise<Value>;

interface Surroundings {
  interruption: Interruption;
  log: Log;
  cookies: Cookies | undefined;
  /** A list has its own rules for compression. */
  isForList?: boolean;
}

export class Transport {
  readonly #flags: Flags;
  readonly #surroundings: Surroundings;
  readonly #pool: Pool;
  readonly #throttle: Throttle | undefined;
  readonly #headerDump: Sink | undefined;

  constructor(flags: Flags, surroundings: Surroundings) {
    const { limitRate = Infinity, dumpHeader } = flags;
    this.#flags = flags;
    this.#surroundings = surroundings;
    this.#pool = new Pool({
      proxy: flags.proxy,
      noProxy: flags.noproxy ?? noProxyFromEnvironment(),
      proxyTunnel: flags.proxytunnel,
      connectTimeoutMs: flags.connectTimeout ?? CURL_CONNECT_TIMEOUT_MS,
      ca: flags.cacert === undefined ? undefined : certificatesIn(flags.cacert),
      insecure: flags.insecure,
      publicOnly: flags.publicOnly,
      http2: !flags['http1.1'],
    });
    this.#throttle = limitRate === Infinity ? undefined : new Throttle(limitRate);
    this.#headerDump = dumpHeader === undefined ? undefined : openSink(dumpHeader);
  }

  /** For the client. `observe` is a layer that sees each request as it is on the wire. */
  fetch(observe: (send: Send) => Send = (send) => send): (url: string, init: RequestInit) => Promise<Response> {
    const send = this.#stack(observe);
    const replyTo = async (url: string | URL, init: RequestInit, upload?: Upload): Promise<Reply> => {
      // As text, a body would get fetch's Content-Type.
      const body = typeof init.body === 'string' ? Buffer.from(init.body) : init.body;
      return send({ ...(await messageOf(url, { ...init, body })), upload });
    };
    const fetch = (url: string, init: RequestInit): Promise<Response> => replyTo(url, init).then(responseOf);
    return offerPlainFetch(fetch, (url, init, upload) => replyTo(url, init, upload).then(plainResponseOf));
  }

  /** Makes a function into a `read` for the client, under --limit-rate. */
  reader<Context, Value>(read: Read<Context, Value>): Read<Context, Value> {
    const { signal } = this.#surroundings.interruption;
    return takingPlainResponse((response, context) =>
      read(this.#throttle?.pace(response, signal) ?? response, context),
    );
  }

  #stack(observe: (send: Send) => Send): Send {
    const flags = this.#flags;
    const { log, cookies, isForList = false } = this.#surroundings;
    let send = observe(flags.verbose ? withTrace(this.#sendOne, log) : this.#sendOne);
    send = withCredentials(send, cookies?.jar);
    if ((flags.speedLimit ?? flags.speedTime) !== undefined && !flags.followsHost) send = withUploadCount(send);
    send = this.#throttle?.over(send) ?? send;
    if (flags.compressed) return withDecoding(send);
    if (!isForList) return send;
    // A user who sets or removes the header wants the bytes undecoded. The client's own requests are still decoded.
    const isRemoved = flags.header?.some((line) => /^accept-encoding:\s*$/i.test(line));
    const isKept = ({ headers, url }: Message): boolean =>
      headers.has('accept-encoding') || (isRemoved === true && url.pathname !== '/robots.txt');
    const [sendAsGiven, sendDecoded] = [send, withDecoding(send)];
    return (message) => (isKept(message) ? sendAsGiven : sendDecoded)(message);
  }

  readonly #sendOne: Send = async (message) => {
    try {
      const reply = await this.#pool.send(message);
      await this.#headerDump?.(headerBlock(reply));
      return reply;
    } catch (error) {
      const { interruption } = this.#surroundings;
      const exitCode = FATAL_CODES[codeOf(error) ?? ''];
      if (exitCode) interruption.fail(new CommandError(exitCode, (error as Error).message));
      if (error instanceof CommandError) interruption.fail(error);
      throw error;
    }
  };
}

function certificatesIn(path: string): string {
  try {
    const text = readFileSync(path, 'latin1');
    if (!hasCertificate(text)) throw new Error('it has no PEM certificate');
    return text;
  } catch (error) {
    throw new CommandError(EXIT.certificateFile, fileError('read', path, error).message);
  }
}
