import { join } from 'node:path';
import { build } from 'esbuild';
import { Miniflare } from 'miniflare';
import { temporaryFolder, testsFolder } from '../support/programs.js';

/** Runs a sample as a Worker, whose requests all go to `outboundService`. */
export async function startWorker(t, source, outboundService) {
  const [stdin, outdir] = [{ contents: source, resolveDir: testsFolder }, temporaryFolder(t)];
  await build({ stdin, outdir, bundle: true, format: 'esm', conditions: ['workerd'], loader: { '.wasm': 'copy' } });
  const worker = new Miniflare({
    modules: true,
    modulesRoot: outdir,
    modulesRules: [{ type: 'CompiledWasm', include: ['**/*.wasm'] }],
    scriptPath: join(outdir, 'stdin.js'),
    compatibilityDate: '2026-01-01',
    cf: false,
    outboundService,
  });
  t.after(() => worker.dispose());
  return worker;
}
