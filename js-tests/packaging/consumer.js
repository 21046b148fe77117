import { join } from 'node:path';
import { testsFolder } from '../support/programs.js';
import { serve } from '../support/server.js';

export const app = join(testsFolder, 'packaging', 'fixtures', 'app');

/** A server that fails every other request, beginning with the first. */
export function serveFlaky(t) {
  return serve(t, (_request, response, index) => {
    response.writeHead(index % 2 ? 200 : 503, { 'access-control-allow-origin': '*' }).end(index % 2 ? 'part' : 'busy');
  });
}
