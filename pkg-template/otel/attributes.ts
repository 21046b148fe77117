// An event's fields under the names of OpenTelemetry's conventions for HTTP clients.

import type { Attributes } from '@opentelemetry/api';
import type { Target } from './requests.ts';

const KNOWN_METHODS = ['CONNECT', 'DELETE', 'GET', 'HEAD', 'OPTIONS', 'PATCH', 'POST', 'PUT', 'QUERY', 'TRACE'];

/** Few enough values for a metric. */
export function requestAttributes({ method, url }: Target): Attributes {
  const server = url !== null && URL.canParse(url) ? new URL(url) : undefined;
  return {
    'http.request.method': KNOWN_METHODS.includes(method ?? '') ? (method as string) : '_OTHER',
    ...(server?.hostname && {
      'server.address': server.hostname,
      'server.port': Number(server.port || (server.protocol === 'https:' ? 443 : 80)),
    }),
  };
}

export function answerAttributes({ status, category }: { status: number | null; category: string | null }): Attributes {
  const error = status !== null && status >= 400 ? String(status) : category;
  return { ...(status !== null && { 'http.response.status_code': status }), ...(error && { 'error.type': error }) };
}
