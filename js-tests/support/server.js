import { once } from 'node:events';
import { createServer } from 'node:http';

/**
 * Starts a loopback server that stops with the test. `handle(request, response, index)` runs once the body has
 * arrived, and `requests` lists what came, with times on `performance.now()`.
 */
export async function serve(t, handle, create = createServer) {
  const requests = [];
  const server = create(async (request, response) => {
    const { method, url, headers, socket } = request;
    const seen = { method, url, headers, socket, at: performance.now(), body: undefined };
    const index = requests.push(seen) - 1;
    try {
      seen.body = Buffer.concat(await request.toArray());
    } catch {
      return;
    }
    await handle(seen, response, index);
  });
  server.listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => {
    server.closeAllConnections();
    server.close();
  });
  const { port } = server.address();
  return { server, port, url: `http://127.0.0.1:${port}`, requests };
}

/** A handler that plays `status` or `[status, headers, body]` steps in order, then repeats the last. */
export function play(...steps) {
  return (_request, response, index) => {
    const [status, headers, body] = [steps[Math.min(index, steps.length - 1)]].flat();
    response.writeHead(status, headers).end(body);
  };
}

/** A loopback port on which nothing listens. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}
