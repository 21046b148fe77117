// What forbear adds to a response. The keys are shared, since each entry of the package has its own copy of this file.

/** Set on the responses of forbear's own transports, which are known to have come from a socket. */
export const FROM_NETWORK = Symbol.for('forbear.fromNetwork');

/**
 * A function on a response whose transport has yet to decode its gzip. Called before the body is read, it asks for the
 * gzip file itself.
 */
export const KEEP_GZIP = Symbol.for('forbear.keepGzip');

export interface Marked {
  [FROM_NETWORK]?: true;
  [KEEP_GZIP]?: (() => void) | undefined;
}

/** The same response with another body. */
export function rebuilt(
  original: Pick<Response, 'status' | 'statusText' | 'url' | 'redirected'> & Marked & { headers: object },
  body: BodyInit,
): Response {
  const { status, statusText, headers, url, redirected } = original;
  // The constructor refuses a reason phrase that is not ASCII.
  const init = { status, headers: headers as HeadersInit, statusText: statusText?.replace(/[^ -~]/g, '?') };
  return withFields(new Response(body, init), { statusText, url, redirected, [KEEP_GZIP]: original[KEEP_GZIP] });
}

/** Gives a response fields that its constructor does not take. Its clones get them too. */
export function withFields<Subject extends object>(response: Subject, fields: object): Subject {
  for (const name of Reflect.ownKeys(fields)) {
    Reflect.defineProperty(response, name, { value: Reflect.get(fields, name), configurable: true });
  }
  if (!('clone' in response)) return response;
  const ownClone = Object.hasOwn(response, 'clone') ? response.clone : undefined;
  const clone = (): object => withFields((ownClone ?? Object.getPrototypeOf(response).clone).call(response), fields);
  Reflect.defineProperty(response, 'clone', { value: clone, configurable: true });
  return response;
}
