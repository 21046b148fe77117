// An outcome as an exit code: curl's wherever curl would fail too.

import type { Outcome } from 'forbear';
import { EXIT } from '../failure.ts';

const BY_ERROR_CODE: [RegExp, number][] = [
  [/^ERR_PROXY_DNS$/, EXIT.proxyDns],
  [/^(ENOTFOUND|EAI_)/, EXIT.dns],
  [/^(ECONNREFUSED|EHOSTUNREACH|ENETUNREACH|EADDRNOTAVAIL|ERR_NOT_PUBLIC)$/, EXIT.connect],
  [/^(ETIMEDOUT|ERR_TOO_SLOW)$|_TIMEOUT$/, EXIT.timeout],
  [/^ERR_BODY_BROKEN$/, EXIT.partialBody],
  [/^(UND_ERR_SOCKET|ERR_NOT_SENT)$/, EXIT.emptyReply],
  [/^ERR_MALFORMED_(?!CHUNK)/, EXIT.weirdReply],
  [/^(ERR_UNSUPPORTED_ENCODING|Z_|ERR__ERROR_)/, EXIT.badEncoding],
  [/^ERR_BODY_TOO_LARGE$/, EXIT.tooLarge],
  [/^ERR_TOO_MANY_REDIRECTS$/, EXIT.tooManyRedirects],
  [/^ERR_UNSUPPORTED_PROTOCOL$/, EXIT.unsupportedScheme],
  [/^ERR_INVALID_URL$/, EXIT.badUrl],
  [/^UND_ERR_(INVALID_ARG|REQ_CONTENT_LENGTH)/, EXIT.usage],
  [/^(ERR_SSL_|EPROTO$)/, EXIT.handshake],
];

/** For a last attempt that ended without a whole response. */
export function exitCodeOfError({ reason, category }: Outcome, code = ''): number {
  const known = BY_ERROR_CODE.find(([pattern]) => pattern.test(code));
  if (known) return known[1];
  if (reason === 'deferred' && category === null) return EXIT.tryLater;
  if (category === 'tls') return EXIT.certificate;
  return category === 'timeout' ? EXIT.timeout : EXIT.receive;
}

/** For a last attempt whose response the library did not accept. */
export function exitCodeOfStatus({ reason, category, nextEligibleAt }: Outcome, fail: boolean): number {
  if (reason === 'deferred') return EXIT.tryLater;
  if (fail || category === 'challenge') return EXIT.http;
  if (reason === 'not-retryable') return EXIT.ok;
  return nextEligibleAt === null ? EXIT.http : EXIT.tryLater;
}
