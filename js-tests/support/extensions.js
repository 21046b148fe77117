import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from './programs.js';
import { bundle } from './runtimes.js';

/** An unpacked Manifest V3 extension whose service worker is `entry`, with an empty page.html. */
export async function extensionFrom(t, entry, manifest = {}) {
  const folder = temporaryFolder(t);
  const whole = {
    manifest_version: 3,
    name: 'forbear tests',
    version: '1',
    background: { service_worker: 'worker.js', type: 'module' },
    permissions: ['storage'],
    host_permissions: ['*://127.0.0.1/*'],
    content_security_policy: { extension_pages: "script-src 'self' 'wasm-unsafe-eval'" },
    ...manifest,
  };
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify(whole));
  writeFileSync(join(folder, 'worker.js'), await bundle(entry));
  writeFileSync(join(folder, 'page.html'), '<!doctype html>');
  return folder;
}
