import type { AgentOptions, Agent as AnyAgent } from 'node:http';
import { Agent } from 'node:https';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { isInside, normalizeHostPort } from '#shared/hosts';
import { unbracketed } from '../sandbox/proxy/addresses.ts';
import { trustOf } from '../sandbox/proxy/authorities.ts';
import { proxySetFor } from '../sandbox/proxy/upstream.ts';

/** An agent for one `https` endpoint, with the person's own proxy and certificate authorities. */
export async function secureAgent({ hostname, origin }: URL, options: AgentOptions): Promise<AnyAgent> {
  const secureContext = await trustOf(process.env);
  const proxy = isInside(hostname) ? undefined : proxySetFor(process.env, normalizeHostPort(origin), 'https');
  if (!proxy) return new Agent({ ...options, secureContext });
  const agent = new HttpsProxyAgent(proxy, { ...options, secureContext });
  // For a host that is an IP address, the library would check the certificate against "localhost".
  const check = (_: string, certificate: PeerCertificate) => checkServerIdentity(unbracketed(hostname), certificate);
  Object.assign(agent.options, { secureContext, checkServerIdentity: check });
  return agent;
}
