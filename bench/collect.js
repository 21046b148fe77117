// `collect` beside a troubled host, and at scale.

import { isolationTable } from './collect/isolation.js';
import { scaleTable } from './collect/scale.js';

/** @returns {Promise<string>} */
export async function measure() {
  return `${await isolationTable()}\n\n${await scaleTable()}`;
}
