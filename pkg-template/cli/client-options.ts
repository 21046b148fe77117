// Flags as the library's options. The library decides every retry.

import { setTimeout as sleep } from 'node:timers/promises';
import type { ClientOptions, FailedAttempt } from 'forbear';
import { COMMAND, type CommandClientOptions } from '../platform/command-options.ts';
import { takingPlainResponse } from '../platform/plain-fetch.ts';
import { codeOf } from './failure.ts';
import type { Flags } from './flags/parse.ts';
import { AUTO_REFERER } from './flags/request.ts';
import { DEFAULT_MAX_REDIRECTS, retriesFrom, timeLimitFrom } from './flags/values.ts';

const DEFAULT_RETRIES = 3;
/** curl's schedule: one second, doubling up to ten minutes. */
const CURL_BACKOFF = { baseMs: 1000, capMs: 600_000 };
/** What -Y and -y are in curl when only the other is given. */
const CURL_SPEED = { speedLimit: 1, speedTime: 30_000 };
/** One URL waits for a host this long at most, unless a flag says otherwise. */
const LONGEST_WAIT_MS = 6 * 3_600_000;

export function clientOptions(flags: Flags, isForList = false): ClientOptions & { [COMMAND]: CommandClientOptions } {
  const { retry = DEFAULT_RETRIES, retryMaxTime, retryDelay, wait, rate = Infinity } = flags;
  const budgetMs = Math.min(retryMaxTime ?? Infinity, ceiling('FORBEAR_RETRY_MAX_TIME', timeLimitFrom));
  const hasOwnPatience = wait || retryMaxTime !== undefined || budgetMs < Infinity;
  return {
    attempts: 1 + Math.min(retry, ceiling('FORBEAR_RETRY', retriesFrom)),
    budgetMs: isForList && !hasOwnPatience ? undefined : budgetMs,
    maxWaitMs:
      isForList || wait || (retryMaxTime ?? Infinity) < Infinity
        ? Infinity
        : Math.max(LONGEST_WAIT_MS, retryDelay ?? 0, 1000 / rate),
    attemptTimeoutMs: flags.maxTime ?? (flags.followsHost ? undefined : Infinity),
    // --retry-max-time does not cut a body that has begun.
    bodyTimeoutMs: Infinity,
    backoff: retryDelay ? { baseMs: retryDelay, capMs: retryDelay, jitter: 'none' } : CURL_BACKOFF,
    idempotencyKey: flags.idempotencyKey,
    perHost: { requestsPerSecond: flags.rate, concurrency: flags.perHost },
    shouldRetry: takingPlainResponse((failure: FailedAttempt) => retryOverride(failure, flags)),
    [COMMAND]: {
      mostRedirects: flags.maxRedirs ?? DEFAULT_MAX_REDIRECTS,
      // In a list or an upload, a redirected PUT keeps its method and body. Without them it would seem to succeed.
      dropsAnyBody: !isForList && flags.uploadFile === undefined,
      keepsMethod: flags.request !== undefined,
      setsReferer: AUTO_REFERER.test(flags.referer ?? ''),
      keepsQueries: flags.fullUrls === true,
      ...leastSpeed(flags),
    },
  };
}

function leastSpeed(flags: Flags): Partial<CommandClientOptions> {
  const { speedLimit = CURL_SPEED.speedLimit, speedTime = CURL_SPEED.speedTime } = flags;
  if ((flags.speedLimit ?? flags.speedTime) === undefined || speedLimit === 0 || speedTime === Infinity) return {};
  return { leastBytes: (speedLimit * speedTime) / 1000, leastBytesMs: speedTime, watchesRequest: !flags.followsHost };
}

/** Waits for a random part of --splay. */
export async function splay(flags: Flags, signal: AbortSignal): Promise<void> {
  if (flags.splay) await sleep(Math.random() * flags.splay, undefined, { signal });
}

function ceiling(variable: string, parse: (text: string, name: string) => number): number {
  const text = process.env[variable]?.trim();
  return text ? parse(text, variable) : Infinity;
}

function retryOverride({ response, error, category, attempt }: FailedAttempt, flags: Flags): boolean | undefined {
  if (flags.retryAllErrors) {
    // As in curl, a status is an error only under --fail. A block is an answer under any flag.
    const isError = (flags.fail || !response) && category !== 'forbidden' && category !== 'challenge';
    return isError && category !== 'content' ? true : undefined;
  }
  // A server that took an earlier attempt's connection is most likely restarting.
  return codeOf(error) === 'ECONNREFUSED' && attempt === 1 && !flags.retryConnrefused ? false : undefined;
}
