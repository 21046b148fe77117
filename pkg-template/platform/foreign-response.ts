// The responses of other clients, which `client.run` may be given.

import { isObject } from './values.ts';

/** Playwright's and Puppeteer's have methods where the others have fields. */
interface BrowserResponse {
  status(): number;
  headers(): Record<string, string>;
}

interface Head {
  status?: unknown;
  statusCode?: unknown;
  headers?: unknown;
}

/** Any value but a browser's response is given back as it is. */
export function headOf(value: unknown): Head {
  try {
    const response = value as BrowserResponse;
    const isBrowsers = typeof response.status === 'function' && typeof response.headers === 'function';
    return isBrowsers ? { status: response.status(), headers: response.headers() } : response;
  } catch {
    return {};
  }
}

/** The headers of any client's response. Those that `Headers` refuses, such as HTTP/2's `:status`, are left out. */
export function headersOf(given: unknown): Headers {
  const headers = new Headers();
  const entries = isObject(given) && Symbol.iterator in given ? given : Object.entries(given ?? {});
  for (const [name, value] of entries as Iterable<[string, unknown]>) {
    try {
      headers.append(name, String(value));
    } catch {}
  }
  return headers;
}

/** The body of a response that has no stream to clone. got and axios have read it, and a browser can be asked for it. */
export async function textOf(response: unknown): Promise<string> {
  const known = response as { body?: unknown; data?: unknown; text?(): Promise<string> };
  if (headOf(response) !== response) return (await known.text?.()) ?? '';
  const body = known.body ?? known.data;
  if (typeof body === 'string') return body;
  if (body instanceof Uint8Array || body instanceof ArrayBuffer) return new TextDecoder().decode(body);
  return Array.isArray(body) || (body as object | undefined)?.constructor === Object ? JSON.stringify(body) : '';
}
