// The variables of -w for one URL, with curl's names and notations.

import { parseLocation } from '../../platform/redirects.ts';
import { seconds, type Value, type Vocabulary } from '../flags/write-out.ts';
import type { Ending } from './download.ts';
import type { Job } from './jobs.ts';
import type { Transfer } from './transfer.ts';

export interface Report extends Ending {
  job: Job;
  transfer: Transfer;
  errorMessage: string | undefined;
  endedAt: number;
}

type Variables = Record<string, (report: Report) => Value>;

const bytes = (text: string | undefined): Value => (text === undefined ? undefined : Buffer.from(text, 'latin1'));
const status = ({ transfer }: Report): number => (transfer.earlierBytes > 0 ? 200 : (transfer.reply?.status ?? 0));
const uploaded = ({ transfer }: Report): number =>
  transfer.sentAt === undefined ? 0 : Number(transfer.message?.headers.get('content-length') ?? 0);
const perSecond = (size: number, { transfer, endedAt }: Report): number =>
  Math.round((size * 1000) / (endedAt - transfer.startedAt));

const STATUSES: Variables = { http_code: status, response_code: status };

/** Milliseconds from the start of the last attempt. A step that it did not take, as on a kept connection, is at 0. */
const TIMES = Object.fromEntries(
  Object.entries<(report: Report) => number | undefined>({
    time_namelookup: ({ transfer }) => transfer.connection?.resolvedAt,
    time_connect: ({ transfer }) => transfer.connection?.connectedAt,
    time_appconnect: ({ transfer }) => transfer.connection?.securedAt,
    time_pretransfer: ({ transfer }) => transfer.sentAt,
    time_redirect: ({ transfer }) => (transfer.requests > 1 ? transfer.requestedAt : undefined),
    time_starttransfer: ({ transfer }) => transfer.answeredAt,
    time_total: ({ endedAt }) => endedAt,
  }).map(([name, at]) => [name, (report: Report) => Math.max(0, (at(report) ?? 0) - report.transfer.startedAt)]),
);

const PLAIN: Variables = {
  content_type: ({ transfer }) => bytes(transfer.header('content-type')),
  errormsg: ({ errorMessage }) => errorMessage,
  exitcode: ({ exitCode }) => exitCode,
  filename_effective: ({ job }) => job.output,
  http_version: ({ transfer }) => transfer.reply?.version.replace('.0', '') ?? '0',
  local_ip: ({ transfer }) => transfer.connection?.localAddress,
  local_port: ({ transfer }) => transfer.connection?.localPort ?? 0,
  method: ({ transfer, outcome }) => transfer.message?.method ?? outcome.method ?? undefined,
  num_connects: ({ transfer }) => transfer.newConnections,
  num_headers: ({ transfer }) => transfer.reply?.headers.length ?? 0,
  num_redirects: ({ transfer }) => Math.max(0, transfer.requests - 1),
  num_retries: ({ outcome }) => Math.max(0, outcome.attempts - 1),
  redirect_url: ({ transfer }) => redirectUrl(transfer),
  referer: ({ transfer }) => bytes(transfer.message?.headers.get('referer')),
  remote_ip: ({ transfer }) => transfer.connection?.remoteAddress,
  remote_port: ({ transfer }) => transfer.connection?.remotePort ?? 0,
  scheme: ({ transfer }) => transfer.message?.url.protocol.slice(0, -1),
  size_download: ({ transfer }) => transfer.earlierBytes + transfer.receivedBytes,
  size_header: ({ transfer }) => Buffer.concat(transfer.heads).length,
  size_upload: uploaded,
  speed_download: (report) => perSecond(report.transfer.receivedBytes, report),
  speed_upload: (report) => perSecond(uploaded(report), report),
  url: ({ job }) => job.written,
  url_effective: ({ transfer, job }) => transfer.message?.url.href ?? job.written,
  urlnum: ({ job }) => job.index,
};

function redirectUrl(transfer: Transfer): string | undefined {
  const [{ reply }, location] = [transfer, transfer.header('location')];
  if (!reply || !location || reply.status < 300 || reply.status >= 400) return undefined;
  return parseLocation(location, reply.message.url.href)?.href;
}

function mapped<From>(variables: Record<string, (report: Report) => From>, format: (value: From) => Value): Variables {
  return Object.fromEntries(Object.entries(variables).map(([name, of]) => [name, (report) => format(of(report))]));
}

function json(report: Report): string {
  const all = {
    ...STATUSES,
    ...mapped(PLAIN, (value) => (Buffer.isBuffer(value) ? String(value) : value)),
    ...mapped(TIMES, (ms) => Number(seconds(ms))),
  };
  return JSON.stringify(Object.fromEntries(Object.entries(all).map(([name, of]) => [name, of(report) ?? null])));
}

function headerJson({ transfer }: Report): Value {
  const groups = new Map<string, string[]>();
  for (const [written, value] of transfer.reply?.headers ?? []) {
    const name = written.toLowerCase();
    groups.set(name, groups.get(name) ?? []);
    groups.get(name)?.push(value);
  }
  return bytes(JSON.stringify(Object.fromEntries(groups)));
}

export const VOCABULARY: Vocabulary<Report> = {
  variables: {
    ...mapped(STATUSES, (code) => String(code).padStart(3, '0')),
    ...PLAIN,
    ...mapped(TIMES, seconds),
    json,
    header_json: headerJson,
  },
  header: ({ transfer }, name) => bytes(transfer.header(name)),
  hasFailed: ({ exitCode }) => exitCode !== 0,
};
