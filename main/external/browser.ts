import PQueue from 'p-queue';
import { NightjarError } from '#shared/base/errors';
import { isInside, normalizeHostPort, splitHostPort } from '#shared/domain/hosts';
import { hostsOf, insidePortOf, limited, parseArgs, webUrl } from './calls.ts';
import { ACTIONS, argsSchema, type BrowserArgs } from './page-actions.ts';
import type { Tab } from './tab.ts';
import type { ExternalCall, ExternalOptions, ExternalTool } from './types.ts';

const SECONDS = 120;

const string = { type: 'string' };
const spec = {
  name: 'browser',
  description:
    'Drive Chrome. localhost is the sandbox: serve from a background job. May need approval. target: as the page lists it (button "Save") or CSS. A final \\n in text presses Enter.',
  parameters: {
    type: 'object',
    properties: {
      action: { type: 'string', enum: ACTIONS },
      url: string,
      target: string,
      text: string,
      hosts: { type: 'array', items: string },
      offset: { type: 'integer' },
    },
    required: ['action'],
  },
};

function describe({ action, url, text }: BrowserArgs, hosts: string[]): string {
  if (!url) return 'Reads the page that is open. What it shows goes to the model.';
  const types = text?.endsWith('\n') ? 'Types the text and presses Enter in' : 'Types the text into';
  const does = action === 'click' ? 'Clicks on' : action === 'type' ? types : 'Opens';
  const reach = [...hosts, "the profile's hosts and the sandbox's own servers"].join(', ');
  return `${does} ${url} in a browser with none of your logins. During the call the page can exchange data with ${reach}. What it shows goes to the model.`;
}

/** One tab in the person's Chrome, which starts with the first call. */
export function browserTool(options: ExternalOptions): { tool: ExternalTool; close(): Promise<void> } {
  let tab: Tab | undefined;
  let closed = false;
  // One call at a time, or it would have the hosts of another.
  const queue = new PQueue({ concurrency: 1 });

  async function perform(args: BrowserArgs, hosts: string[], signal: AbortSignal) {
    const { Tab } = await import('./tab.ts');
    if (closed) throw new Error('The browser has been closed.');
    tab ??= new Tab(options);
    return tab.perform(args, hosts, signal);
  }

  function prepare(given: unknown): ExternalCall {
    const parsed = parseArgs(argsSchema, given);
    const { action } = parsed;
    const acts = action === 'click' || action === 'type';
    // A request names its page, so that it means the same after a park, when the browser is a new one.
    const mayPark = acts || (action !== 'open' && options.profile.external.browser === 'ask');
    const address = parsed.url || (mayPark ? tab?.url() : undefined);
    const missing =
      (acts && !parsed.target && 'a target') ||
      (action === 'type' && parsed.text === undefined && 'a text') ||
      ((acts || action === 'open' || parsed.hosts?.length) && !address && 'a url');
    if (missing) throw new NightjarError('bad-input', `This ${action} needs ${missing}.`);
    const url = address ? webUrl(address) : undefined;
    const extra = (parsed.hosts ?? []).map(normalizeHostPort).filter((one) => !isInside(splitHostPort(one).host));
    const hosts = [...new Set([...(url ? hostsOf(url) : []), ...extra])].sort();
    const args = { ...parsed, ...(url && { url: url.href }) };
    return {
      args,
      identity: spec.name,
      hosts,
      insidePort: url && insidePortOf(url),
      flow: describe(args, hosts),
      run: (stop) => queue.add(() => limited(SECONDS, stop, (signal) => perform(args, hosts, signal))),
    };
  }

  return {
    tool: { spec, class: 'browser', prepare },
    async close() {
      closed = true;
      await tab?.close();
    },
  };
}
