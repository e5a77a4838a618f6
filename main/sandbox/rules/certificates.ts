import { isAbsolute, join } from 'node:path';
import { homeOf, settingsAt } from '../../base/files/paths.ts';

const VARIABLES = `SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO
  PIP_CERT CARGO_HTTP_CAINFO npm_config_cafile`.split(/\s+/);

/** The person's own certificate authorities, as the variables that point tools at them. */
export function certificatesOf(env: NodeJS.ProcessEnv): Record<string, string> {
  const npmrc = settingsAt(join(homeOf(env), '.npmrc'));
  const given: NodeJS.ProcessEnv = { npm_config_cafile: /^cafile\s*=(.*)/m.exec(npmrc)?.[1]?.trim(), ...env };
  return Object.fromEntries(
    VARIABLES.map((name) => [name, given[name] ?? '']).filter(([, path = '']) => isAbsolute(path)),
  );
}
