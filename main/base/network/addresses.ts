import ipaddr from 'ipaddr.js';

/** `never` is link-local, a cloud's metadata service, or not the address of one machine. */
type Reach = 'public' | 'private' | 'loopback' | 'never';

/** Metadata services outside the link-local ranges: Alibaba, Azure, Oracle, AWS and Google. */
const METADATA = ['100.100.100.200', '168.63.129.16', '192.0.0.192', 'fd00:ec2::254', 'fd20:ce::254'];
/** VPN clients in "fake IP" mode answer every name from this range. */
const FAKE_IP = ipaddr.parseCIDR('198.18.0.0/15');

export const unbracketed = (host: string): string => host.replace(/^\[(.*)\]$/, '$1');

/** The IPv4 address that an IPv6 address stands for, or else the address itself. */
function unwrap(address: ipaddr.IPv4 | ipaddr.IPv6): ipaddr.IPv4 | ipaddr.IPv6 {
  if (address instanceof ipaddr.IPv4) return address;
  const bytes = address.toByteArray();
  const range = address.range();
  if (range === '6to4') return new ipaddr.IPv4(bytes.slice(2, 6));
  const compatible = range !== 'loopback' && bytes.slice(0, 12).every((byte) => byte === 0);
  const wraps = compatible || ['ipv4Mapped', 'rfc6145', 'rfc6052'].includes(range);
  return wraps ? new ipaddr.IPv4(bytes.slice(12)) : address;
}

/** How far an IP address, in any spelling, is from the public internet. */
export function reachOf(text: string): Reach {
  if (!ipaddr.isValid(unbracketed(text))) return 'never';
  const address = unwrap(ipaddr.parse(unbracketed(text)));
  const range = address.range();
  if (['linkLocal', 'unspecified', 'multicast', 'broadcast'].includes(range)) return 'never';
  if (METADATA.includes(address.toString())) return 'never';
  if (range === 'loopback') return 'loopback';
  return range === 'unicast' ? 'public' : 'private';
}

const isFakeIp = (address: string) => ipaddr.IPv4.isValid(address) && ipaddr.IPv4.parse(address).match(FAKE_IP);

/** Why an allowed host may not be reached at these addresses, if so. One bad address refuses them all. */
export function addressRefusal(addresses: readonly string[], namedLiterally: boolean): string | undefined {
  const never = addresses.find((address) => reachOf(address) === 'never');
  if (never) return `${never} is a link-local or special address, which is always refused`;
  const near = addresses.find((address) => reachOf(address) !== 'public' && !isFakeIp(address));
  if (near && !namedLiterally)
    return `it resolves to the ${reachOf(near)} address ${near}, which must be named literally`;
  return undefined;
}
