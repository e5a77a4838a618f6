import { chmodSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { bubblewrap } from '#main/sandbox/backends/bubblewrap';
import { seatbelt } from '#main/sandbox/backends/seatbelt';
import type { Backend } from '#main/sandbox/backends/types';

function forbidListing(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) forbidListing(join(folder, entry.name));
  chmodSync(folder, 0o111);
}

/**
 * Seatbelt, or else bubblewrap in its shape: everything is at its own path, /tmp is closed, the proxy asks for a
 * password, and the folders from `base` down to what is open cannot be listed.
 */
export function ownPathBackend(base: string): Backend {
  if (process.platform === 'darwin') return seatbelt;
  const real = bubblewrap(false);
  return {
    ...real,
    mounts: false,
    async launch({ compiled, ...rest }) {
      const proxy = await rest.listenForProxy();
      compiled.services.push(proxy.port);
      const source = join(compiled.scratch, 'above');
      mkdirSync(source);
      const open = compiled.rules.filter(({ why }) => why !== 'home' && why !== 'data' && why !== 'credentials');
      const shown = open.filter(({ access, why }) => access !== 'none' || why !== 'workspace');
      const rules = [{ path: base, source, access: 'read', why: 'private' } as const, ...shown];
      const launched = await real.launch({ ...rest, compiled: { ...compiled, rules } });
      forbidListing(source);
      return { ...launched, settings: { ...launched.settings, proxyUrl: proxy.url } };
    },
  };
}
