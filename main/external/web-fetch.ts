import * as z from 'zod';
import { hostsOf, insidePortOf, limited, parseArgs, webUrl } from './calls.ts';
import { download } from './download.ts';
import type { ExternalOptions, ExternalTool } from './types.ts';

const SECONDS = 60;

const spec = {
  name: 'web_fetch',
  description: 'Read a web page as text. May need approval.',
  parameters: {
    type: 'object',
    properties: { url: { type: 'string' }, offset: { type: 'integer' } },
    required: ['url'],
  },
};

export function webFetchTool(options: ExternalOptions): ExternalTool {
  return {
    spec,
    class: 'web',
    prepare(given) {
      const args = parseArgs(z.object({ url: z.string(), offset: z.int().min(0).optional() }), given);
      const url = webUrl(args.url);
      const hosts = hostsOf(url);
      const insidePort = insidePortOf(url);
      return {
        args: { ...args, url: url.href },
        identity: spec.name,
        hosts,
        insidePort,
        // No redirect is followed from there to another port.
        staysInside: insidePort !== undefined && options.isOwnPort(insidePort),
        flow: `Sends this URL, with no cookies, to ${insidePort ? "the sandbox's own " : ''}${url.host}. The reply goes to the model.`,
        run: (stop) => limited(SECONDS, stop, (signal) => download(url, args.offset, options, signal)),
      };
    },
  };
}
