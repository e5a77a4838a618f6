import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import type { Page, Request } from 'playwright-core';
import { messageOf } from '#shared/base/errors';
import type { HostAttempt } from '#shared/domain/boundary';
import { HostRefused } from '../sandbox/proxy/host-filter.ts';
import { brief, excerpt, insidePortOf } from './calls.ts';
import { type Chrome, startChrome } from './chrome.ts';
import { changedPart } from './outline-change.ts';
import { act, type BrowserArgs, sizeOf } from './page-actions.ts';
import type { ExternalOptions, ExternalResult } from './types.ts';

const QUIET_MS = 250;
const MAX_SETTLE_MS = 5000;
const MAX_SERVER_START_MS = 15_000;
const MAX_NOTES = 5;
const MAX_REFUSED = 20;
const MAX_ATTEMPTS = 200;

/** What a page can reach besides a call's hosts: only the run's own servers, or also the profile's hosts and services. */
export type Reach = 'inside' | 'profile';

type Action = BrowserArgs & { viewport: string };

/** The browser's one page. A call's hosts are open only while that call runs. */
export class Tab {
  private chrome?: Promise<Chrome>;
  private page?: Page;
  /** The address that was last loaded, and where its redirects and scripts led. */
  private loaded?: { url?: string; ledTo?: string };
  /** Of the page, as the latest result had it. */
  private outline = '';
  private granted: string[] = [];
  private readonly loading = new Set<Request>();
  private lastActivity = 0;
  /** Since the last result. */
  private readonly notes = new Set<string>();
  private readonly attempts = new Map<string, HostAttempt>();

  constructor(
    private readonly options: ExternalOptions,
    readonly reach: Reach,
  ) {}

  url(): string | undefined {
    const url = this.page?.isClosed() ? undefined : this.page?.url();
    return url?.startsWith('http') ? url : undefined;
  }

  async perform(args: Action, hosts: string[], signal: AbortSignal): Promise<ExternalResult> {
    if (!args.url && !this.url()) throw new Error('No page is open. Give a url.');
    const chrome = await this.start();
    signal.throwIfAborted();
    const here = this.url();
    const isThere = args.url === here || (args.url === this.loaded?.url && here && here === this.loaded?.ledTo);
    const loads = args.url && (args.action === 'open' || !isThere);
    // The page before must be gone when the hosts open, or its scripts could use them.
    if (loads) await this.closePages();
    if (loads) await this.awaitServer(new URL(args.url ?? ''), signal);
    const page = loads || !this.page ? await chrome.context.newPage() : this.page;
    signal.throwIfAborted();
    const endGrant = () => {
      if (this.granted === hosts) this.granted = [];
      chrome.revoke();
    };
    signal.addEventListener('abort', () => {
      endGrant();
      this.page?.close().catch(() => {});
    });
    this.granted = hosts;
    let failure: string | undefined;
    try {
      const isResized = await this.resize(args.viewport);
      if (loads) failure = await this.load(page, args);
      else if (isResized) await this.settle();
      await act(page, args);
      if (args.action === 'click' || args.action === 'type') await this.settle();
    } catch (error) {
      failure = stripVTControlCharacters(messageOf(error)).slice(0, 600).toWellFormed();
    } finally {
      endGrant();
    }
    if (loads) this.outline = '';
    return this.result(args, failure);
  }

  async closePages(): Promise<void> {
    const chrome = await this.chrome?.catch(() => undefined);
    await Promise.all(chrome?.context.pages().map((page) => page.close()) ?? []);
  }

  async close(): Promise<void> {
    await (await this.chrome?.catch(() => undefined))?.close();
  }

  private async start(): Promise<Chrome> {
    const running = await this.chrome?.catch(() => undefined);
    if (running?.context.browser()?.isConnected()) return running;
    await running?.close();
    const isConfined = this.reach === 'inside';
    this.chrome = startChrome(this.options, isConfined ? 'browser-inside' : 'browser', {
      hosts: () => (isConfined ? [] : [...this.options.profile.hosts, ...this.granted]),
      connectInside: isConfined ? (port) => this.connectToOwn(port) : this.options.connectInside,
      onAttempt: (attempt) => this.record(attempt),
    });
    const chrome = await this.chrome;
    chrome.context.setDefaultTimeout(15_000);
    chrome.context.setDefaultNavigationTimeout(60_000);
    chrome.context.on('page', (page) => this.adopt(page));
    chrome.context.on('request', (request) => this.loading.add(request));
    const finished = (request: Request) => {
      this.loading.delete(request);
      this.lastActivity = performance.now();
    };
    chrome.context.on('requestfinished', finished).on('requestfailed', finished);
    return chrome;
  }

  private async connectToOwn(port: number): Promise<Duplex> {
    if (this.options.isOwnPort(port)) return this.options.connectInside(port);
    const [host, reason] = [`localhost:${port}`, "it is not one of the run's own servers"];
    this.record({ host, allowed: false, reason });
    throw new HostRefused(`Nightjar refused ${host}: ${reason}.`);
  }

  /** An agent starts its server and opens the page in one reply. */
  private async awaitServer(url: URL, signal: AbortSignal): Promise<void> {
    const { connectInside, hasJobs, isOwnPort } = this.options;
    const port = insidePortOf(url);
    if (port === undefined || !isOwnPort(port)) return;
    for (
      const end = performance.now() + MAX_SERVER_START_MS;
      hasJobs?.() && !signal.aborted && performance.now() < end;
      await sleep(100)
    ) {
      const socket = await connectInside(port).catch(() => undefined);
      if (socket) return void socket.destroy();
    }
  }

  /** Says whether the size changed. */
  private async resize(viewport: string): Promise<boolean> {
    const [wanted, now] = [sizeOf(viewport), this.page?.viewportSize()];
    if (now?.width === wanted.width && now.height === wanted.height) return false;
    await this.page?.setViewportSize(wanted);
    return true;
  }

  /** A page may poll all night, so between two results an attempt is reported once, and refusals up to a limit. */
  private record(attempt: HostAttempt): void {
    if (!attempt.allowed && this.attempts.size >= MAX_ATTEMPTS) return;
    const key = `${attempt.allowed} ${attempt.host}`;
    if (!this.attempts.has(key)) this.options.onHost(attempt);
    this.attempts.set(key, attempt);
  }

  private note(text: string): void {
    if (this.notes.size < MAX_NOTES) this.notes.add(brief(text));
  }

  /** A page that opens another is replaced by it. */
  private adopt(page: Page): void {
    this.page?.close().catch(() => {});
    this.page = page;
    this.loading.clear();
    page.on('pageerror', (error) => this.note(`Page error: ${error.message}`));
    page.on('console', (message) => {
      if (message.type() !== 'error' || message.location().url.endsWith('/favicon.ico')) return;
      this.note(`Console error: ${message.text()} ${message.location().url}`);
    });
    page.on('dialog', (dialog) => {
      this.note(`Accepted a dialog: ${dialog.message()}`);
      dialog.accept().catch(() => {});
    });
  }

  /** Gives the status if it is an error. The page is still shown, and can be acted on. */
  private async load(page: Page, { action, url = '' }: BrowserArgs): Promise<string | undefined> {
    if (action !== 'open') this.note('The page was loaded afresh first, so earlier input is gone.');
    const response = await page.goto(url, { waitUntil: 'domcontentloaded' });
    await this.settle();
    this.loaded = { url, ledTo: this.url() };
    return response && response.status() >= 400 ? `HTTP ${response.status()}` : undefined;
  }

  /** Waits for the requests that an action set off. Some never end, such as a stream of events. */
  private async settle(): Promise<void> {
    const start = performance.now();
    this.lastActivity = start;
    const busy = () => this.loading.size > 0 || performance.now() - this.lastActivity < QUIET_MS;
    while (busy() && performance.now() - start < MAX_SETTLE_MS) await sleep(50);
    this.loading.clear();
  }

  private async result({ action, offset, viewport }: Action, failure?: string): Promise<ExternalResult> {
    const page = this.url() ? this.page : undefined;
    const shot = action === 'screenshot' ? await page?.screenshot() : undefined;
    const outline = shot ? undefined : await page?.ariaSnapshot();
    const acted = action === 'click' || action === 'type';
    const shown = outline && acted && !offset ? changedPart(this.outline, outline) : outline;
    this.outline = outline ?? this.outline;
    const heading = page && `Page: ${brief(await page.title())} ${brief(page.url())}`;
    const refused = [...this.attempts.values()].flatMap(({ host, allowed }) => (allowed ? [] : host));
    const asking =
      'If the goal cannot be met without some, open the page again with those in `hosts`. Asking may stop the run until morning.';
    const refusals =
      refused.length > 0 && `Refused hosts: ${refused.slice(0, MAX_REFUSED).join(', ').slice(0, 1000)}. ${asking}`;
    const kept = shot && `Screenshot at ${viewport}. The run keeps it for the person, so there is nothing to save.`;
    const notes = [failure, heading, kept, refusals, ...this.notes].filter(Boolean).join('\n');
    this.attempts.clear();
    this.notes.clear();
    return {
      ok: !failure,
      text: shown ? `${notes}\n\n${excerpt(shown, offset)}` : notes,
      ...(shot && { images: [{ mediaType: 'image/png', base64: shot.toString('base64') }] }),
    };
  }
}
