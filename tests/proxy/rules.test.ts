import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { addressRefusal, reachOf } from '#main/base/network/addresses';
import { upstreamFor } from '#main/base/network/upstream';
import { isBackgroundTraffic } from '#main/sandbox/proxy/background';
import { hostAllowed, normalizeHostPort, parseHostRule } from '#shared/domain/hosts';

describe('host rules', () => {
  it.each([
    [' Example.ORG. ', 'example.org'],
    ['*.Example.org:8443', '*.example.org:8443'],
    ['.example.org', '*.example.org'],
    ['https://me:pw@example.org/a?b#c', 'example.org:443'],
    ['http://example.org:8080/', 'example.org:8080'],
    ['example.org/simple/', 'example.org'],
    ['例子.测试', 'xn--fsqu00a.xn--0zwm56d'],
    ['0:0:0:0:0:0:0:1', '[::1]'],
    ['[2001:DB8::1]:80', '[2001:db8::1]:80'],
    ['0x7f.2:80', '127.0.0.2:80'],
  ])('reads %s as %s', (text, rule) => expect(parseHostRule(text)).toBe(rule));

  it.each([
    ...['', '*', '*:443', '*.*', '*.com', '*.com.', '*.co.uk', 'a.*.org', '*example.org', '*.10.0.0.1', '10.0.0.0/8'],
    ...['a b', 'a..b', 'a:0', 'a:65536', 'a:x', 'a@b.org', 'a%2eb', 'a\n.org', '[::1', 'x'.repeat(300)],
  ])('refuses %j', (text) => {
    expect(() => parseHostRule(text)).toThrow(expect.objectContaining({ code: 'bad-input' }));
  });

  it.each([
    ['example.org', 'EXAMPLE.org.:22', true],
    ['example.org', 'a.example.org:443', false],
    ['example.org:443', 'example.org:80', false],
    ['*.example.org', 'a.b.example.org:443', true],
    ['*.example.org', 'example.org:443', false],
    ['*.example.org', 'badexample.org:443', false],
    ['*.example.org', '*.example.org:443', false],
    ['127.0.0.2:80', '2130706434:80', true],
    ['*', 'example.org:443', false],
  ])('%s on %s is %s', (rule, host, allowed) => expect(hostAllowed([rule], host)).toBe(allowed));

  it('gives a host with no port the port of HTTPS', () => expect(normalizeHostPort('A.org')).toBe('a.org:443'));

  it('reads any text as a stable rule that keeps other hosts out, or refuses it as bad input', () => {
    const piece = fc.constantFrom(...'*.:/@[]%\\ -。ß01aF'.split(''), '::', '*.', 'org', 'http://', '0x', 'xn--', '80');
    const check = (text: string) => {
      expect(hostAllowed([text], 'unrelated.example:443')).toBe(false);
      let rule: string;
      try {
        rule = parseHostRule(text);
      } catch (error) {
        return void expect(error).toMatchObject({ code: 'bad-input' });
      }
      expect(parseHostRule(rule)).toBe(rule);
      expect(hostAllowed([text], normalizeHostPort(rule.replace('*', 'sub')))).toBe(true);
    };
    fc.assert(fc.property(fc.string({ unit: piece, maxLength: 7 }), check), { seed: 1, numRuns: 10_000 });
  });
});

describe('address rules', () => {
  it.each([
    ['public', '8.8.8.8 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808'],
    ['loopback', '127.0.0.1 127.9.9.9 0x7f.1 2130706433 [::1] ::ffff:7f00:1 ::7f00:1 2002:7f00:1::'],
    ['private', '10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 fd12::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::a00:1'],
    ['never', '169.254.1.1 0251.254.1.1 fe80::1 fe80::1%eth0 ::ffff:169.254.1.1 64:ff9b::a9fe:101 2002:a9fe:101::'],
    ['never', '0.0.0.0 :: 224.0.0.1 255.255.255.255 fd00:ec2::254 100.100.100.200 nonsense'],
  ])('finds %s: %s', (reach, addresses) => {
    for (const address of addresses.split(' ')) expect([address, reachOf(address)]).toEqual([address, reach]);
  });

  it('takes a private address only when named literally, and a link-local one never', () => {
    expect(addressRefusal(['8.8.8.8'], false)).toBeUndefined();
    expect(addressRefusal(['8.8.8.8', '10.0.0.1'], false)).toContain('private address 10.0.0.1');
    expect(addressRefusal(['10.0.0.1'], true)).toBeUndefined();
    expect(addressRefusal(['169.254.1.1'], true)).toContain('always refused');
  });

  it("takes a VPN's stand-in address for a name", () => expect(addressRefusal(['198.18.0.7'], false)).toBeUndefined());
});

describe('the choice of an upstream proxy', () => {
  const env = { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY: '.corp, Example.org:8443 10.0.0.0/8,fd00::1' };

  it.each(['a.corp:443', 'example.org:8443', 'a.example.org:8443', '10.1.2.3:443', '[fd00::1]:1', '127.0.0.2:1'])(
    'goes straight to %s',
    (host) => expect(upstreamFor(env, host, 'https')).toBeUndefined(),
  );

  it.each(['example.org:443', 'notcorp:443', '11.0.0.1:443', '[2606::1]:443'])('uses it for %s', (host) => {
    expect(upstreamFor(env, host, 'https')?.href).toBe('http://proxy.test:3128/');
  });

  it('refuses a kind that it cannot speak, without showing the password', () => {
    expect(() => upstreamFor({ all_proxy: 'socks5://a:pw@b' }, 'a.org:1', 'https')).toThrow(/^(?!.*pw).*HTTPS_PROXY/);
  });
});

it.each([
  ['update.googleapis.com:443', 'any', true],
  ['redirector.gvt1.com:443', 'Mozilla/5.0 HeadlessChrome/156.0.0.0', true],
  ['redirector.gvt1.com:443', 'curl/8.0', false],
  ['fonts.googleapis.com:443', 'Mozilla/5.0 HeadlessChrome/156.0.0.0', false],
])("whether %s, called by %s, is a browser's background traffic", (host, userAgent, expected) => {
  expect(isBackgroundTraffic(host, userAgent)).toBe(expected);
});
