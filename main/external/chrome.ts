import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { type BrowserContext, chromium } from 'playwright-core';
import { listeningProxy } from '../sandbox/proxy/proxy.ts';
import type { ProxyOptions } from '../sandbox/proxy/types.ts';
import { programEnv } from './programs.ts';
import type { ExternalOptions } from './types.ts';

/** Each closes a way around the proxy: Chrome's own lookups, QUIC, and WebRTC's UDP under both names of its switch. */
const SWITCHES = [
  '--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1',
  '--disable-quic',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  // Chrome tells Google of every form that it sees, unless it is sent elsewhere.
  '--autofill-server-url=about:blank',
];

/** Chrome hands mail and news links to another program without asking. For any other scheme it asks, and nobody answers. */
const PREFERENCES = { policy: { url_blocklist: ['mailto:*', 'news:*', 'snews:*', 'file://*'] } };

export type Chrome = Awaited<ReturnType<typeof startChrome>>;

function findChrome({ env }: ExternalOptions, path: string): string {
  const names = ['google-chrome', 'google-chrome-stable', 'chromium', 'chromium-browser'];
  const onPath = path.split(delimiter).flatMap((folder) => (folder ? names.map((name) => join(folder, name)) : []));
  const mac = ['/Applications', `${env.HOME}/Applications`].flatMap((folder) =>
    ['Google Chrome', 'Chromium'].map((name) => `${folder}/${name}.app/Contents/MacOS/${name}`),
  );
  // Windows spells these names in mixed case, and only `process.env` itself overlooks that.
  const windows = Object.entries(env).flatMap(([name, folder]) =>
    folder && /^(ProgramFiles.*|LocalAppData)$/i.test(name) ? join(folder, 'Google/Chrome/Application/chrome.exe') : [],
  );
  const found = (env.CHROME_PATH ? [env.CHROME_PATH] : [...onPath, ...mac, ...windows]).find(existsSync);
  if (!found) throw new Error('Chrome or Chromium was not found. Install one, or set CHROME_PATH to its program.');
  return found;
}

/**
 * Starts Chrome with a throwaway profile and the proxy as its only network. Chrome ends when its pipe to this process
 * closes. Only pages are given the proxy's password, so Chrome's own background requests go nowhere.
 */
export async function startChrome(
  options: ExternalOptions,
  name: string,
  rules: Pick<ProxyOptions, 'hosts' | 'onAttempt' | 'connectInside'>,
) {
  const env = programEnv(options);
  const executablePath = findChrome(options, env.PATH);
  const folder = join(options.stateDir, name);
  const discard = () => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await discard();
  await mkdir(join(folder, 'Default'), { recursive: true });
  await writeFile(join(folder, 'Default', 'Preferences'), JSON.stringify(PREFERENCES));
  const proxy = await listeningProxy({ ...rules, env: options.env });
  // Without `<-loopback>` Chrome reaches the host's own loopback and link-local addresses directly.
  const route = { server: `http://127.0.0.1:${proxy.port}`, bypass: '<-loopback>' };
  let profile: BrowserContext | undefined;

  async function close(): Promise<void> {
    proxy.close();
    await profile?.close();
    await discard();
  }

  try {
    profile = await chromium.launchPersistentContext(folder, {
      executablePath,
      args: SWITCHES,
      proxy: route,
      // In the C locale, one of Chrome's processes crashes again and again on a path that is not ASCII.
      env: { ...env, XDG_CONFIG_HOME: folder, XDG_CACHE_HOME: folder, LC_ALL: 'C.UTF-8' },
      // Chrome's own sandbox does not start as root.
      chromiumSandbox: process.getuid?.() !== 0,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
    const context = await profile.browser()?.newContext({
      proxy: { ...route, ...proxy.login },
      acceptDownloads: false,
      serviceWorkers: 'block',
    });
    if (!context) throw new Error('Chrome ended as it started.');
    return { context, revoke: proxy.revoke, close };
  } catch (error) {
    await close();
    throw error;
  }
}
