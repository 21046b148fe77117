// fetch's arguments as a message, and a reply as fetch's response.

import { tokenOf } from '../platform/body-token.ts';
import { withoutPrivateParts } from '../platform/redirects.ts';
import { FROM_NETWORK, KEEP_GZIP, withFields } from '../platform/response-marks.ts';
import { codedError } from './errors.ts';
import { isBodiless, type Message, type Reply } from './message.ts';

const STANDARD_METHODS = /^(delete|get|head|options|post|put)$/i;
/** To ignore one of these would drop a check or go around a proxy without a sign. */
const UNSUPPORTED_FIELDS = ['integrity', 'dispatcher'];

/** As in fetch, a body that nobody can read any more gives up its connection. */
const forgottenBodies = new FinalizationRegistry<() => void>((cancel) => cancel());

export async function messageOf(input: string | URL | Request, given: RequestInit = {}): Promise<Message> {
  const isRequest = typeof input === 'object' && 'url' in input;
  const init = isRequest ? await initOf(input, given) : given;
  const url = input instanceof URL ? input : URL.parse(isRequest ? input.url : input);
  if (!url) throw codedError('ERR_INVALID_URL', 'The URL is not valid');
  if (url.protocol !== 'http:' && url.protocol !== 'https:') {
    throw codedError('ERR_UNSUPPORTED_PROTOCOL', 'The URL is neither http nor https');
  }
  const unsupported = UNSUPPORTED_FIELDS.find((name) => init[name as keyof RequestInit]);
  if (unsupported) throw codedError('ERR_INVALID_ARG_VALUE', `nodeTransport does not support init.${unsupported}`);

  const headers = headersOf(init.headers);
  const { body, type } = init.body == null ? { body: undefined, type: undefined } : await bodyOf(init.body);
  if (type && !headers.has('content-type')) headers.set('content-type', type);
  const size = body instanceof Uint8Array ? body.length : body?.size;
  if (size !== undefined && !headers.has('content-length')) headers.set('content-length', String(size));
  const { method = 'GET', redirect = 'follow', signal } = init;
  return { url, method, headers, body, redirect, redirects: 0, signal: signal ?? undefined };
}

export function standardMethod(method: string): string {
  return STANDARD_METHODS.test(method) ? method.toUpperCase() : method;
}

export function responseOf(reply: Reply): Response {
  const { status, statusText, headers, message } = reply;
  const hasBody = !isBodiless(message.method, status);
  if (!hasBody) reply.cancel();
  const body = hasBody ? streamOf(reply) : null;
  if (body) forgottenBodies.register(tokenOf(body), reply.cancel);
  // The constructor refuses a status above 599 and a reason phrase that is not Latin-1, which some servers send.
  return withFields(new Response(body, { status: Math.min(status, 599), headers }), {
    status,
    statusText,
    url: withoutPrivateParts(message.url),
    redirected: message.redirects > 0,
    [FROM_NETWORK]: true,
    [KEEP_GZIP]: reply.keepGzip,
  });
}

export function streamOf({ body, cancel }: Pick<Reply, 'body' | 'cancel'>): ReadableStream<Uint8Array> {
  const chunks = body[Symbol.asyncIterator]();
  const pull = async (stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const { done, value } = await chunks.next();
    if (done) stream.close();
    else stream.enqueue(value);
  };
  return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
}

async function initOf(request: Request, given: RequestInit): Promise<RequestInit> {
  const { method, headers, redirect, signal, integrity } = request;
  const body = given.body ?? (request.body && (await request.arrayBuffer()));
  const own = Object.entries(given).filter(([, value]) => value !== undefined);
  return { method, headers, redirect, signal, integrity, ...Object.fromEntries(own), body };
}

function headersOf(given: HeadersInit | undefined): Map<string, string> {
  if (given === undefined) return new Map();
  try {
    return new Map(given instanceof Headers ? given : new Headers(given));
  } catch {
    // The runtime's own error quotes the value.
    throw codedError('ERR_HTTP_INVALID_HEADER', "A header's name or value has a character that HTTP does not allow");
  }
}

async function bodyOf(body: BodyInit): Promise<{ body: Message['body']; type?: string | null }> {
  if (body instanceof Uint8Array) return { body };
  if (body instanceof Blob) {
    return { body: { size: body.size, isReplayable: true, open: () => body.stream() }, type: body.type };
  }
  if (typeof body === 'object' && Symbol.asyncIterator in body) {
    return { body: { size: undefined, isReplayable: false, open: () => body } };
  }
  const encoded = new Response(body);
  return { body: new Uint8Array(await encoded.arrayBuffer()), type: encoded.headers.get('content-type') };
}
