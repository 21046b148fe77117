import { createClient } from 'forbear';
import { check, like } from '../expect.js';

const retried = (category) => ({ category, reason: 'attempt-limit', attempts: 2 });
const final = (category) => ({ category, reason: 'not-retryable', attempts: 1 });

const scripted =
  (step) =>
  async ({ script }) =>
    (await script(step)).url;

/** For each fault: its URL, its outcome, and the outcomes where a runtime tells less. docs/runtimes.md lists those. */
const faults = {
  'a refused connection': [({ closedUrl }) => closedUrl, retried('network')],
  'a reset connection': [scripted({ fault: 'reset' }), retried('network')],
  'a body that breaks off': [scripted({ fault: 'truncate' }), retried('network')],
  'an answer that is not HTTP': [scripted({ fault: 'garbage' }), retried('network'), { workerd: retried('unknown') }],
  'a corrupt gzip body': [scripted({ fault: 'badGzip' }), retried('content'), { browser: retried('network') }],
  'a redirect loop': [scripted({ fault: 'loop' }), final('bad-request'), { browser: retried('network') }],
  'an unsupported scheme': [
    ({ closedUrl }) => closedUrl.replace('http', 'ftp'),
    final('bad-request'),
    { browser: retried('network') },
  ],
  'a self-signed certificate': [
    ({ selfSignedUrl }) => selfSignedUrl,
    final('tls'),
    { workerd: retried('unknown'), browser: retried('network') },
  ],
  'TLS to a plain port': [
    ({ origin }) => origin.replace('http', 'https'),
    final('tls'),
    { workerd: retried('unknown'), browser: retried('network') },
  ],
  'a malformed URL': [() => 'http://127.0.0.1:99999/', { category: 'bad-request', reason: 'not-retryable' }],
  'a 401': [scripted(401), final('auth')],
  'a 403': [scripted(403), final('forbidden')],
  'a 404': [scripted(404), final('not-found')],
  'a challenge page': [scripted({ status: 503, headers: { 'cf-mitigated': 'challenge' } }), final('challenge')],
};

export default Object.fromEntries(
  Object.entries(faults).map(([fault, [urlOf, expected, exceptions = {}]]) => [
    `${fault} gets its category, and no secret is kept`,
    async (context) => {
      const client = createClient({ attempts: 2, backoff: { baseMs: 2 } });
      const { ok, error, outcome } = await client.request(`${await urlOf(context)}?token=QSECRET`);
      check(!ok, 'the request succeeded');
      like(outcome, exceptions[context.kind] ?? expected);
      const kept = JSON.stringify([outcome, error.message, error.stack, error.cause]);
      check(!kept.includes('QSECRET'), `the query is in ${kept}`);
    },
  ]),
);
