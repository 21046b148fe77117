// The transport's errors are known by their codes, which src/retry/error_shapes.rs classifies. None quotes a URL or a header.

export function codedError(code: string, message: string, cause?: unknown): Error & { code: string } {
  return Object.assign(new Error(message, cause === undefined ? undefined : { cause }), { code });
}

export function brokenBody(): Error {
  return codedError('ERR_BODY_BROKEN', 'The body broke off');
}

/** Callers of fetch look for a failure's code in its `cause`. The error keeps its own fields too. */
export function withCause(error: unknown): unknown {
  const isBare = error instanceof Error && !error.cause && typeof (error as { code?: unknown }).code === 'string';
  return isBare
    ? Object.assign(new (error instanceof TypeError ? TypeError : Error)(error.message, { cause: error }), error)
    : error;
}

/** The innermost code among an error and its causes. */
export function codeOf(error: unknown): string | undefined {
  const { code, cause } = (error ?? {}) as { code?: unknown; cause?: unknown };
  return (cause ? codeOf(cause) : undefined) ?? (typeof code === 'string' ? code : undefined);
}
