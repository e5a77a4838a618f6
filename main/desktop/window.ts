import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { app, BrowserWindow, type IpcMainInvokeEvent, nativeTheme, protocol, session } from 'electron';
import { type Route, type WindowPush, windowCommands, windowQueries } from '#shared/api/window';
import { popUpEditMenu } from './menu.ts';

const ORIGIN = 'app://nightjar';
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self' data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');
const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
};
/** A page that dies this soon after loading would only die again. */
const CRASH_LOOP_MS = 1000;

export const assetPath = (name: string): string => join(app.getAppPath(), 'assets', name);

let current: BrowserWindow | undefined;

/** Must be called before the app is ready. */
export function registerScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: 'app', privileges: { standard: true, secure: true, codeCache: true } },
  ]);
}

async function serve({ url }: Request): Promise<Response> {
  // The URL parser has resolved every `..`, and the path is not decoded, so it cannot leave the folder.
  const { pathname } = new URL(url);
  const type = MEDIA_TYPES[extname(pathname)];
  const body = type && (await readFile(join(app.getAppPath(), 'dist/renderer', pathname)).catch(() => undefined));
  if (!body) return new Response(null, { status: 404 });
  return new Response(body, { headers: { 'content-type': type, 'content-security-policy': POLICY } });
}

/** The page gets our own files, and no network, download or browser permission. */
export function confineSession(): void {
  const { defaultSession } = session;
  protocol.handle('app', serve);
  defaultSession.webRequest.onBeforeRequest(({ url }, answer) => answer({ cancel: !url.startsWith(`${ORIGIN}/`) }));
  defaultSession.setPermissionRequestHandler((_contents, _permission, answer) => answer(false));
  defaultSession.setPermissionCheckHandler(() => false);
  defaultSession.on('will-download', (event) => event.preventDefault());
  // On Linux the spelling checker would download its dictionaries.
  defaultSession.setSpellCheckerLanguages([]);
}

function createWindow(): BrowserWindow {
  const window = new BrowserWindow({
    width: 1240,
    height: 820,
    minWidth: 900,
    minHeight: 600,
    title: 'Nightjar',
    icon: assetPath('icon-small.png'),
    autoHideMenuBar: true,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#14151e' : '#fbfaf7',
    webPreferences: {
      preload: join(app.getAppPath(), 'dist/preload.cjs'),
      sandbox: true,
      contextIsolation: true,
      spellcheck: false,
      devTools: !app.isPackaged,
      additionalArguments: [
        `--nightjar-queries=${Object.keys(windowQueries)}`,
        `--nightjar-commands=${Object.keys(windowCommands)}`,
      ],
    },
  });
  const contents = window.webContents;
  contents.setWindowOpenHandler(() => ({ action: 'deny' }));
  contents.on('will-frame-navigate', (event) => event.preventDefault());
  contents.on('context-menu', (_event, where) => popUpEditMenu(where));
  let crashedAt = 0;
  contents.on('render-process-gone', () => {
    const again = Date.now() - crashedAt < CRASH_LOOP_MS;
    crashedAt = Date.now();
    // Reloading while Chromium is still clearing up after the page would take the whole app down.
    setImmediate(() => window.isDestroyed() || (again ? window.destroy() : contents.reload()));
  });
  // Closing destroys the window, so that no renderer is alive while the app sits in the tray.
  window.on('closed', () => {
    current = undefined;
  });
  return window;
}

export function push(message: WindowPush): void {
  if (current && !current.webContents.isCrashed()) current.webContents.send('push', message);
}

/** A dialog must have this window as its parent: on macOS one without holds up the process, and so every run. */
export function showWindow(route?: Route): BrowserWindow {
  if (!current) {
    current = createWindow();
    // It rejects if the window is closed while it loads.
    current.loadURL(`${ORIGIN}/index.html#${route ?? 'home'}`).catch(() => {});
    return current;
  }
  if (route && current.webContents.isLoading()) current.webContents.once('did-stop-loading', () => showWindow(route));
  else if (route) push({ kind: 'go', route });
  if (current.isMinimized()) current.restore();
  current.show();
  return current;
}

export const openWindow = (): BrowserWindow | undefined => current;

export function isOurPage({ sender, senderFrame }: IpcMainInvokeEvent): boolean {
  return sender === current?.webContents && senderFrame === sender.mainFrame && senderFrame.origin === ORIGIN;
}
