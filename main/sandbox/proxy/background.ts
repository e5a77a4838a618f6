// Chromium calls home by itself, whatever page it shows. No page or test needs that, so its refusal is nobody's business.
import { hostAllowed } from '#shared/domain/hosts';

/** Hosts that serve nothing but the browser's own features. */
const BROWSER_ONLY = [
  '*.clients.google.com',
  ...['', '1', '2', '3', '4', '5'].map((number) => `clients${number}.google.com`),
  'clients2.googleusercontent.com',
  'mtalk.google.com',
  ...[
    'chromewebstore',
    'clientservices',
    'content-autofill',
    'optimizationguide-pa',
    'passwordsleakcheck-pa',
    'safebrowsingohttpgateway',
    'update',
  ].map((name) => `${name}.googleapis.com`),
];

/** Other programs have reason to call these, for example to download a toolchain. */
const SHARED = [
  '*.gvt1.com',
  '*.gvt2.com',
  'accounts.google.com',
  'dl.google.com',
  'safebrowsing.googleapis.com',
  'www.google.com',
  'www.googleapis.com',
  'www.gstatic.com',
];

export const isBackgroundTraffic = (hostPort: string, userAgent = ''): boolean =>
  hostAllowed(BROWSER_ONLY, hostPort) || (/Chrom(e|ium)\//.test(userAgent) && hostAllowed(SHARED, hostPort));
