import PQueue from 'p-queue';
import { NightjarError } from '#shared/base/errors';
import { isInside, normalizeHostPort, splitHostPort } from '#shared/domain/hosts';
import { hostsOf, insidePortOf, limited, parseArgs, webUrl } from './calls.ts';
import { ACTIONS, argsSchema, type BrowserArgs, DEFAULT_VIEWPORT } from './page-actions.ts';
import type { Reach, Tab } from './tab.ts';
import type { ExternalCall, ExternalOptions, ExternalTool } from './types.ts';

const SECONDS = 120;

const string = { type: 'string' };
const spec = {
  name: 'browser',
  description:
    'Drive Chrome. localhost is the sandbox and needs no approval: serve from a background job, which open waits for. target: as the page lists it (button "Save") or CSS. A final \\n in text presses Enter. viewport: like 390x844, with any action. You, the judge and the person see screenshots.',
  parameters: {
    type: 'object',
    properties: {
      action: { type: 'string', enum: ACTIONS },
      url: string,
      target: string,
      text: string,
      hosts: { type: 'array', items: string },
      offset: { type: 'integer' },
      viewport: string,
    },
    required: ['action'],
  },
};

function describe({ action, url, text }: BrowserArgs, hosts: string[], services: string[]): string {
  if (!url) return 'Reads the page that is open. What it shows goes to the model.';
  const types = text?.endsWith('\n') ? 'Types the text and presses Enter in' : 'Types the text into';
  const does = action === 'click' ? 'Clicks on' : action === 'type' ? types : 'Opens';
  const reach = [...hosts, ...services, "the profile's hosts and the sandbox's own servers"].join(', ');
  return `${does} ${url} in a browser with none of your logins. During the call the page can exchange data with ${reach}. What it shows goes to the model.`;
}

/**
 * One page in the person's Chrome, which starts with the first call. Calls that nobody approved get a Chrome of their
 * own, so that they find no page, cookie or connection of an approved one.
 */
export function browserTool(options: ExternalOptions): { tool: ExternalTool; close(): Promise<void> } {
  const asks = options.profile.external.browser === 'ask';
  const services = options.profile.services.map((port) => `your service on port ${port}`);
  const tabs: Partial<Record<Reach, Tab>> = {};
  let current: Tab | undefined;
  let viewport = DEFAULT_VIEWPORT;
  let closed = false;
  // One call at a time, or it would have the hosts of another.
  const queue = new PQueue({ concurrency: 1 });

  async function perform(reach: Reach, args: BrowserArgs, hosts: string[], signal: AbortSignal) {
    const { Tab } = await import('./tab.ts');
    if (closed) throw new Error('The browser has been closed.');
    tabs[reach] ??= new Tab(options, reach);
    if (current !== tabs[reach]) await current?.closePages();
    current = tabs[reach];
    viewport = args.viewport ?? viewport;
    return current.perform({ ...args, viewport }, hosts, signal);
  }

  function isOwn(hostPort: string): boolean {
    const { host, port } = splitHostPort(hostPort);
    return isInside(host) && options.isOwnPort(port);
  }

  function prepare(given: unknown): ExternalCall {
    const parsed = parseArgs(argsSchema, given);
    const { action } = parsed;
    const acts = action === 'click' || action === 'type';
    const named = (parsed.hosts ?? []).map(normalizeHostPort);
    // Wherever the confined page has tried to go, it has reached nothing else. With no page there is nothing to ask for.
    const goesOn = !parsed.url && named.every(isOwn) && (current?.reach === 'inside' || !current?.url());
    // A request names its page, so that it means the same after a park, when the browser is a new one.
    const mayPark = !goesOn && (acts || (action !== 'open' && asks));
    const address = parsed.url || (mayPark ? current?.url() : undefined);
    const missing =
      (acts && !parsed.target && 'a target') ||
      (action === 'type' && parsed.text === undefined && 'a text') ||
      ((action === 'open' || ((acts || named.length > 0) && !current?.url())) && !address && 'a url');
    if (missing) throw new NightjarError('bad-input', `This ${action} needs ${missing}.`);
    const url = address ? webUrl(address) : undefined;
    const staysInside = asks && (url ? [url.origin, ...named].every(isOwn) : goesOn);
    const reach = staysInside ? 'inside' : 'profile';
    const extra = named.filter((one) => !isInside(splitHostPort(one).host));
    const hosts = [...new Set([...(url ? hostsOf(url) : []), ...extra])].sort();
    const args = { ...parsed, ...(url && { url: url.href }) };
    return {
      args,
      identity: spec.name,
      hosts,
      insidePort: url && insidePortOf(url),
      staysInside,
      flow: describe(args, hosts, services),
      run: (stop) => queue.add(() => limited(SECONDS, stop, (signal) => perform(reach, args, hosts, signal))),
    };
  }

  return {
    tool: { spec, class: 'browser', prepare },
    async close() {
      closed = true;
      await Promise.all(Object.values(tabs).map((tab) => tab.close()));
    },
  };
}
