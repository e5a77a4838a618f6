import { readFile } from 'node:fs/promises';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';

/**
 * Adds the person's own certificate authorities, if they name any. Node reads its variable only as it starts, which is
 * before the app has asked the login shell.
 */
export async function trustOf(env: NodeJS.ProcessEnv): Promise<SecureContext | undefined> {
  const files = [env.NODE_EXTRA_CA_CERTS, env.SSL_CERT_FILE].flatMap((file) => file || []);
  const own = await Promise.all(files.map((file) => readFile(file, 'utf8').catch(() => '')));
  return own.length > 0 ? createSecureContext({ ca: [...rootCertificates, ...own] }) : undefined;
}
