import { runSuite } from '../suite.js';

export default {
  fetch: async (request) => Response.json(await runSuite(await request.json())),
};
