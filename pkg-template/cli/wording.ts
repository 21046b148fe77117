// Events and outcomes in words. They are built from what the library marks as safe to log, and from nothing else.

import { STATUS_CODES } from 'node:http';
import type { Category, Outcome, Reason, RetryEvent } from 'forbear';
import { wordsForMalformed } from '../node/connections/malformed.ts';

export const LOCAL_TROUBLE = 'this machine has no network, no resolver or no free sockets';

const FAULTS: Record<string, string> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'connection reset',
  ECONNRESET_BY_PEER: 'connection reset',
  EHOSTUNREACH: 'no route to the host',
  ENETUNREACH: 'the network is unreachable',
  ENOTFOUND: 'the host name was not found',
  ERR_BODY_BROKEN: 'the body broke off',
  ERR_BODY_TOO_LARGE: 'the body is too large',
  ERR_ENDS_WORKERS: 'each process that had it has ended before it was done',
  ERR_HEADERS_TOO_LARGE: "the response's headers are larger than 1 MiB",
  ERR_NEXT_PAGE: 'the pages cannot be followed',
  ERR_NOT_PUBLIC: '--public-only refuses its address',
  ERR_NOT_SENT: 'the connection closed before the request was sent',
  ERR_PROXY_CLOSED: 'the proxy gave no answer to the request for a tunnel',
  ERR_PROXY_DNS: "the proxy's name was not found",
  ERR_INVALID_URL: 'redirected to a URL that is not valid',
  ERR_TOO_MANY_REDIRECTS: 'too many redirects',
  ERR_TOO_SLOW: 'the transfer was too slow',
  ERR_UNSUPPORTED_ENCODING: 'the body is compressed, but not with gzip, deflate or br',
  ERR_UNSUPPORTED_PROTOCOL: 'redirected to a URL that is neither http nor https',
  UND_ERR_CONNECT_TIMEOUT: 'timed out while connecting',
  UND_ERR_SOCKET: 'the connection closed without an answer',
};

const CATEGORIES: Partial<Record<Category, string>> = {
  dns: 'the DNS lookup failed',
  local: LOCAL_TROUBLE,
  network: 'the connection failed',
  'proxy-auth': 'the proxy wants credentials',
  robots: 'robots.txt forbids it',
  timeout: 'timed out',
  tls: 'TLS failed',
};

const ENDINGS: Partial<Record<Reason, string>> = {
  'not-repeatable': 'not sent again, because the server may have acted on it (see --idempotency-key)',
  'attempt-limit': 'gave up',
  deferred: 'the next wait is too long (see --wait and --retry-max-time)',
  'budget-exhausted': '--retry-max-time ran out',
};

/** A URL as results and messages show it: without credentials, and with its query only under --full-urls. */
export function shownUrl(text: string, { fullUrls }: { fullUrls?: boolean }): string {
  const url = URL.parse(text);
  return url?.host ? `${url.protocol}//${url.host}${url.pathname}${fullUrls ? url.search : ''}` : '';
}

export function count(number: number, noun: string): string {
  return `${grouped(number)} ${noun}${number === 1 ? '' : 's'}`;
}

export function grouped(number: number): string {
  return String(number).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 10_000) return `${(ms / 1000).toFixed(1)} s`;
  if (ms < 120_000) return `${Math.round(ms / 1000)} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

export function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return power === 0 ? `${Math.round(bytes)} B` : `${(bytes / 1024 ** power).toFixed(1)} ${' KMGT'[power]}iB`;
}

/** Says when a time will come, or nothing if it has. */
export function whenToRetry(eligibleAt: number | null): string | undefined {
  if (eligibleAt === null || eligibleAt <= Date.now()) return undefined;
  const second = new Date(Math.min(Math.ceil(eligibleAt / 1000) * 1000, 8.64e15));
  return `in ${duration(eligibleAt - Date.now())}, after ${second.toISOString().replace('.000', '')}`;
}

export function retryLine({ url, attempt, status, category, waitMs }: RetryEvent): string {
  return `${url}: ${fault(status, category)} on attempt ${attempt}; retrying in ${duration(waitMs)}`;
}

/** `code` is that of the last attempt's error, if it ended with one. */
export function outcomeLine(outcome: Outcome, code: string | undefined): string {
  const { url, reason, status, category, attempts } = outcome;
  const when = whenToRetry(outcome.nextEligibleAt);
  if (category === 'robots' && reason === 'deferred') {
    return `${url}: not sent, because robots.txt could not be had${when ? `; try again ${when}` : ''}`;
  }
  const cause = category === 'local' || category === 'dns' ? CATEGORIES[category] : FAULTS[code ?? ''];
  const why = cause ? `, because ${cause}` : '';
  const last =
    attempts === 0 ? `not sent${why}` : `${fault(status, category, code)} after ${count(attempts, 'attempt')}`;
  return `${url}: ${[last, ENDINGS[reason], when && `try again ${when}`].filter(Boolean).join('; ')}`;
}

function fault(status: number | null, category: Category | null, code?: string): string {
  const known = code && (FAULTS[code] ?? wordsForMalformed(code));
  if (known) return known;
  if (code && /^PROXY_\d+$/.test(code)) return `the proxy refused the tunnel with HTTP ${code.slice(6)}`;
  // A status below 400 beside a failure belongs to a body that never arrived whole.
  const isHttp =
    status !== null && !code && (status >= 400 ? category !== 'network' : !CATEGORIES[category ?? 'unknown']);
  if (!isHttp || (category === 'timeout' && status !== 408)) {
    const words = CATEGORIES[category ?? 'unknown'] ?? 'the request failed';
    return code && category !== 'timeout' ? `${words} (${code})` : words;
  }
  const name = category === 'challenge' ? 'with a challenge page' : STATUS_CODES[status];
  return `HTTP ${status}${name ? ` ${name}` : ''}`;
}
