import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root, runProgram } from '../support/programs.js';
import { modules, offline, projectFrom, startWorkerd } from '../support/runtimes.js';
import { play, serve } from '../support/server.js';

test('wrangler builds examples/worker, and what it would deploy runs', async (t) => {
  const cwd = projectFrom(t, join(root, 'examples', 'worker'));
  const wrangler = join(modules, 'wrangler', 'bin', 'wrangler.js');
  // A home of its own keeps wrangler from the user's account and settings.
  const env = { ...offline, HOME: cwd, XDG_CONFIG_HOME: cwd };
  const built = await runProgram(process.execPath, [wrangler, 'deploy', '--dry-run', '--outdir', 'dist'], { cwd, env });
  assert.deepEqual([built.code, built.stderr], [0, ''], built.stdout);

  const upstream = await serve(t, play(503, [200, {}, 'part'], 404, [429, { 'retry-after': '3600' }]));
  const { url } = await startWorkerd(t, {
    modules: true,
    modulesRoot: join(cwd, 'dist'),
    modulesRules: [{ type: 'CompiledWasm', include: ['**/*.wasm'] }],
    scriptPath: join(cwd, 'dist', 'proxy.js'),
    compatibilityDate: JSON.parse(readFileSync(join(cwd, 'wrangler.json'))).compatibility_date,
    bindings: { UPSTREAM: upstream.url },
  });

  assert.equal(await (await fetch(`${url}/parts?page=2`)).text(), 'part');
  assert.equal((await fetch(`${url}//gone`)).status, 404);
  for (let visit = 0; visit < 2; visit++) {
    const refused = await fetch(`${url}/prices`);
    assert.deepEqual([refused.status, (await refused.json()).reason], [503, 'deferred']);
    assert.ok(Math.abs(refused.headers.get('retry-after') - 3600) < 60);
  }
  assert.deepEqual(
    upstream.requests.map((request) => request.url),
    ['/parts?page=2', '/parts?page=2', '//gone', '/prices'],
  );
});
