// A client's request, as each attempt sends it.

import { type Init, isRequest, textOfUrl, transportInit } from './arguments.ts';
import { markAttempt, sendGlobally } from './global-fetch.ts';
import { type PlainResponse, plainFetchOf, type Received, type Upload } from './plain-fetch.ts';
import {
  ABOUT_THE_BODY,
  type RedirectChanges,
  redirect,
  referrerPolicyOf,
  refusal,
  showsRedirects,
} from './redirects.ts';
import { chunksOf, type FrozenBody, freeze, freezeRequest } from './request-body.ts';
import { takesRequest } from './requests.ts';
import { isObject } from './values.ts';

export class Outgoing {
  readonly url: string;
  readonly method: string;
  readonly signal: unknown;
  readonly request: Request | undefined;
  /** Which part could not be understood. The runtime's own error would quote it. */
  readonly malformed: 'url' | 'headers' | undefined;
  isStream: boolean;
  /** Whether it goes to an origin that must not get the caller's headers. */
  withholdsHeaders = false;
  upload: Upload | undefined;
  readonly #parsed: URL | undefined;
  readonly #init: Init;
  #headers: Headers | undefined;
  /** The names of the headers that the client has added, which go to every origin. */
  #addedNames: string[] = [];
  #body: FrozenBody | undefined;

  constructor(input: unknown, given: Init | null | undefined) {
    const init = given ?? {};
    const request = isRequest(input) ? input : undefined;
    this.request = request;
    this.#init = transportInit(request, init);
    this.signal = init.signal === undefined ? request?.signal : init.signal;
    this.method = String(this.#init.method).toUpperCase();
    this.isStream = isObject(init.body) && ('getReader' in init.body || Symbol.asyncIterator in init.body);

    this.url = '';
    try {
      this.url = request?.url ?? textOfUrl(input);
      this.#parsed = new URL(
        this.url,
        this.url ? (globalThis.document?.baseURI ?? globalThis.location?.href) : undefined,
      );
      this.url = this.#parsed.href;
      const headers = init.headers ?? request?.headers;
      if (headers) this.#headers = new Headers(headers);
    } catch {
      this.malformed = this.#parsed ? 'headers' : 'url';
    }
  }

  get origin(): string {
    const url = this.#parsed;
    if (url?.protocol === 'https:' || url?.protocol === 'http:') return url.origin;
    return url?.host ? `${url.protocol}//${url.host}` : (url?.protocol ?? '');
  }

  /** The URL without its secrets. The path of a `data:` URL is its body. */
  get safeUrl(): string | null {
    return this.#parsed ? this.origin + (this.#parsed.host ? this.#parsed.pathname : '') : null;
  }

  /** The same with its query, for a user who has asked for that. */
  get urlWithQuery(): string | null {
    return this.#parsed?.host ? this.safeUrl + this.#parsed.search : this.safeUrl;
  }

  get path(): string {
    return this.#parsed?.pathname ?? '';
  }

  /** `undefined` for a stream. */
  get heldBody(): unknown {
    return this.isStream ? undefined : (this.#init.body ?? undefined);
  }

  get hostname(): string {
    return this.#parsed?.hostname.replace(/^\[|\]$/g, '') ?? '';
  }

  get port(): number {
    return Number(this.#parsed?.port || (this.#parsed?.protocol === 'https:' ? 443 : 80));
  }

  get mayHaveBody(): boolean {
    return this.#init.body != null || this.request !== undefined;
  }

  /** Right only before `followRedirects`. */
  get wantsRedirects(): boolean {
    return (this.#init.redirect ?? 'follow') === 'follow';
  }

  get headers(): Headers {
    this.#headers ??= new Headers();
    return this.#headers;
  }

  get headerNames(): string[] {
    return [...(this.#headers?.keys() ?? [])];
  }

  get hasIdempotencyKey(): boolean {
    return this.#headers?.has('idempotency-key') === true;
  }

  offerUserAgent(userAgent: string | undefined): void {
    if (userAgent !== undefined) this.#offerHeader('user-agent', userAgent);
  }

  addHeader(name: string, value: string): void {
    this.headers.set(name, value);
    this.#addedNames.push(name);
  }

  /** Sets a version 4 UUID made of 32 hexadecimal digits. */
  setIdempotencyKey(digits: string = randomDigits()): void {
    this.addHeader('idempotency-key', digits.replace(/(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-8$4-'));
  }

  /** Fixes the body's bytes, so that later changes by the caller reach no attempt. A Request's is streamed past `mostBytes`. */
  freezeBody(mostBytes: number): Promise<void> | undefined {
    const { body } = this.#init;
    if (this.isStream || (body == null && (!this.request || this.request.body === null))) return undefined;
    const frozen = body == null ? freezeRequest(this.request as Request, mostBytes) : freeze(body);
    return 'then' in frozen ? frozen.then((it) => this.#useBody(it)) : void this.#useBody(frozen);
  }

  /** What identifies the body, in pieces. */
  chunks(): AsyncGenerator<Uint8Array, undefined> | undefined {
    return this.#body?.parts.length ? chunksOf(this.#body.parts) : undefined;
  }

  /**
   * Takes the following of redirects over from the runtime if it can, and says whether it has. `seesHops` is set if
   * an option needs that, and `guardsHeaders` if the caller's headers must not go wherever a redirect leads.
   */
  followRedirects(transport: typeof fetch | undefined, seesHops: boolean, guardsHeaders: boolean): boolean {
    const { redirect = 'follow', integrity } = this.#init;
    if (redirect !== 'follow') return false;
    // A Request may hold a proxy that only the runtime can see, and a digest is of the last response.
    const mayHoldProxy = !seesHops && !guardsHeaders && this.request && takesRequest(transport ?? fetch, this.request);
    const follows = !integrity && !mayHoldProxy && showsRedirects();
    if (follows || (guardsHeaders && this.headerNames.some((name) => name !== 'user-agent')))
      this.#init.redirect = 'manual';
    return follows;
  }

  /** The request that `response` redirects to `url`. */
  redirected(response: PlainResponse, url: URL, changes: RedirectChanges): Outgoing {
    const isBarred = url.origin !== this.origin && this.#init.mode === 'same-origin';
    if (isBarred || (this.isStream && !changes.dropsBody)) throw refusal('ERR_UNEXPECTED_REDIRECT');
    return this.#next(url, changes, referrerPolicyOf(response));
  }

  /** The request that was answered, if the runtime followed a redirect to another origin. */
  answered({ url }: Response): Outgoing | undefined {
    if (!url || typeof url !== 'string' || url === this.url || !URL.canParse(url)) return undefined;
    const last = this.#next(new URL(url), { dropsBody: false, becomesGet: false, dropsCredentials: true });
    return last.origin === this.origin ? undefined : last;
  }

  /** The request for this origin's robots.txt, which takes the same way, such as a proxy, but no credentials. */
  forRobots(): Outgoing {
    const host = this.#headers?.get('host');
    const init = {
      ...this.#init,
      method: 'GET',
      body: null,
      headers: new Headers(host ? { host } : []),
      integrity: '',
      signal: null,
    };
    return new Outgoing(`${this.origin}/robots.txt`, { ...init, redirect: 'follow' });
  }

  /** A copy for one request. With a `validator`, it asks for that version from `offset` on. */
  headersToSend(offset?: number, validator?: string): Headers {
    const headers = new Headers(this.#headers);
    if (this.withholdsHeaders) {
      const kept = ['user-agent', ...this.#addedNames, ...(this.#hasBody ? ABOUT_THE_BODY : [])];
      for (const name of this.headerNames) if (!kept.includes(name)) headers.delete(name);
    }
    if (validator) {
      headers.set('range', `bytes=${offset}-`);
      headers.set('if-range', validator);
      headers.set('accept-encoding', 'identity');
    }
    return headers;
  }

  /** `isPrivate` says that no caller will see the response. `given` is from `headersToSend`. */
  send(
    transport: typeof fetch | undefined,
    signal: AbortSignal,
    isPrivate: boolean,
    given?: Headers,
  ): Promise<Received> {
    const send = transport ?? fetch;
    const plain = isPrivate ? plainFetchOf(send) : undefined;
    // Any other transport may change the headers that it is given.
    const headers = given ?? (plain && !this.withholdsHeaders ? this.#headers : this.headersToSend());
    const init = { ...this.#init, headers, signal } as Init;
    if (!plain) markAttempt(init, transport);
    if (this.isStream) init.duplex ??= 'half';
    if (this.request && takesRequest(send, this.request)) return sendGlobally(this.request, init, this.url);
    if (this.#body?.clone) init.body = this.request?.body ?? null;
    if (!plain || !this.#parsed) return transport ? transport(this.url, init) : sendGlobally(this.url, init, this.url);
    this.upload = { bytes: 0, isWorking: true };
    return plain(this.#parsed, init, this.upload);
  }

  /** The same request, free of its caller, to be sent again later. */
  copy(): Outgoing {
    const copy = new Outgoing(this.request ?? this.url, { ...this.#init, headers: this.#headers ?? [], signal: null });
    [copy.withholdsHeaders, copy.#addedNames] = [this.withholdsHeaders, this.#addedNames];
    return copy;
  }

  get #hasBody(): boolean {
    return this.isStream || this.#init.body != null;
  }

  #next(url: URL, changes: RedirectChanges, fields?: RequestInit): Outgoing {
    const headers = new Headers(this.#headers);
    const request = { url: this.#parsed as URL, method: String(this.#init.method), headers, hasBody: this.#hasBody };
    const method = redirect(request, url, changes);
    const next = new Outgoing(url, {
      ...this.#init,
      ...fields,
      method,
      headers,
      ...(changes.dropsBody && { body: null }),
    });
    next.#addedNames = this.#addedNames;
    return next;
  }

  #offerHeader(name: string, value: string): void {
    if (!this.headers.has(name)) this.headers.set(name, value);
  }

  #useBody(body: FrozenBody): void {
    this.#body = body;
    this.isStream = body.clone !== undefined;
    if (body.value != null) this.#init.body = body.value;
    if (body.type) this.#offerHeader('content-type', body.type);
  }
}

/** Pages on plain HTTP have no `crypto.randomUUID`. */
function randomDigits(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(32)), (byte) => (byte & 15).toString(16)).join('');
}
