// What the command asks of the core beyond the public options. No entry of the package exports the key.

export const COMMAND = Symbol('forbear.command');

/** Under `COMMAND` in a client's options. It also makes `attemptTimeoutMs` hold for the body, as curl's --max-time does. */
export interface CommandClientOptions {
  /** These four are `RedirectRules` in src/call/request/redirects.rs. */
  mostRedirects: number;
  dropsAnyBody: boolean;
  keepsMethod: boolean;
  setsReferer: boolean;
  /** A body must grow by this many bytes in each such time. */
  leastBytes?: number;
  leastBytesMs?: number;
  /** Whether that also holds for the upload and the wait for the headers. */
  watchesRequest?: boolean;
  /** Whether the URLs of outcomes and events keep their queries. */
  keepsQueries: boolean;
}

/** What tells one version of a body from every other. */
export interface BodyVersion {
  /** A strong ETag, or a Last-Modified that is as good. */
  validator: string;
  /** `null` if the server did not say. */
  size: number | null;
  /** A digest of where the body came from. */
  resource: string;
}

/** Under `COMMAND` in a call's options. A body that states a length above `maxBodyBytes` is then refused at once. */
export interface CommandCallOptions {
  /** A body may pass this only as far as its stated length. */
  mostUnstatedBytes?: number;
  /** Whether `read` also gets the error response that ends the call. Its value is dropped. */
  readsFailure?: boolean;
  /** What an earlier run has kept of the body. */
  stored?: (BodyVersion & { bytes: number }) | undefined;
}

/** What the command's own `read` functions are told of their body. */
export interface BodyStart {
  /** How many of its first bytes were `stored`. The response holds what follows them. */
  keptBytes: number;
  /** `null` if it cannot be continued. */
  version: BodyVersion | null;
}

export function commandOptionsOf(options: { [COMMAND]?: unknown } | undefined): unknown {
  return options?.[COMMAND];
}
