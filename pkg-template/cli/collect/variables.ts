// The variables of -w for an item of a list: those that its result can answer.

import type { Outcome } from 'forbear';
import { seconds, type Vocabulary } from '../flags/write-out.ts';
import { shownUrl } from '../wording.ts';

export interface ItemReport {
  url: string;
  /** The last URL that was requested for it. */
  finalUrl: string;
  outcome: Outcome;
}

const status = ({ outcome }: ItemReport): string => String(outcome.status ?? '000');

export const VOCABULARY: Vocabulary<ItemReport> = {
  variables: {
    http_code: status,
    response_code: status,
    method: ({ outcome }) => outcome.method ?? undefined,
    num_retries: ({ outcome }) => Math.max(0, outcome.attempts - 1),
    time_total: ({ outcome }) => seconds(outcome.elapsedMs - outcome.waitedMs),
    url: ({ url }) => url,
    url_effective: ({ finalUrl }) => shownUrl(finalUrl, { fullUrls: true }),
  },
  hasFailed: ({ outcome }) => outcome.reason !== 'ok',
};
