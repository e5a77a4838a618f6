import { once } from 'node:events';
import { createServer as createHttps } from 'node:https';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { MAX_RESULT_BYTES } from '#shared/base/text';
import { profileSchema } from '#shared/domain/profile';
import { certificate } from '../proxy/certificate.ts';
import { listen, site } from '../proxy/listeners.ts';
import { INSIDE, open } from './open.ts';

const serving = (body: string | Buffer, type = 'text/html', headers = {}, status = 200) =>
  site((_request, response) => response.writeHead(status, { 'content-type': type, ...headers }).end(body));
const fetched = async ({ url }: { url: string }) => (await open()).call('web_fetch', { url });

describe('the built-in tools', () => {
  it('take under 900 bytes of a request', async () => {
    expect(JSON.stringify((await open()).tools.map(({ spec }) => spec)).length).toBeLessThan(900);
  });

  it('are not offered when the profile denies them', async () => {
    const { tools } = await open({ profile: profileSchema.parse({ external: { browser: 'deny' } }) });
    expect(tools.map(({ spec }) => spec.name)).toEqual(['web_fetch']);
  });
});

describe('web_fetch', () => {
  it('describes a call exactly, and sends nothing until it runs', async () => {
    const { prepare, attempts } = await open();
    expect(prepare('web_fetch', { url: 'Example.test/a b' })).toMatchObject({
      args: { url: 'https://example.test/a%20b' },
      hosts: ['example.test:443'],
    });
    expect(prepare('web_fetch', { url: 'http://a.test' }).hosts).toEqual(['a.test:443', 'a.test:80']);
    expect(attempts).toEqual([]);
  });

  it.each(['file:///a', '/a/b', 'data:text/html,a', 'ftp://a.test', 'http://a:b@a.test', '', 7])(
    'refuses %j',
    async (url) => {
      const { prepare } = await open();
      expect(() => prepare('web_fetch', { url })).toThrow(expect.objectContaining({ code: 'bad-input' }));
    },
  );

  it("gives a page's article as Markdown with whole links", async () => {
    const prose = `<p>${'Nightjars hunt moths, at dusk and at dawn. '.repeat(20)}</p>`;
    const page = await serving(`<html><head><title>夜鹰</title></head><body><nav><a href="/x">Menu</a></nav>
      <article>${prose}<p>See <a href="/more">snake_case</a>.</p><pre>a\n  b</pre>${prose}</article><script>hidden()</script></body></html>`);
    const { ok, text } = await fetched(page);
    expect(ok).toBe(true);
    for (const part of ['# 夜鹰', `[snake_case](${page.url}/more)`, '```\na\n  b\n```']) expect(text).toContain(part);
    expect(text).not.toMatch(/Menu|hidden/);
  });

  it('keeps all of a page that has no article, or no body tag', async () => {
    const { text } = await fetched(
      await serving('<!doctype html><title>T</title><h1>Index</h1><table><tr><td>a<td>b</table>'),
    );
    expect(text).toMatch(/# T\n\n# Index\s+\| a \| b \|/);
  });

  it('reads a compressed reply in its declared encoding', async () => {
    const page = await serving(gzipSync(Buffer.from('café', 'latin1')), 'text/plain; charset=latin1', {
      'content-encoding': 'gzip',
    });
    expect((await fetched(page)).text).toContain('café');
  });

  it('gives a long text in parts that join up', async () => {
    const { url } = await serving('夜'.repeat(30_000), 'text/plain');
    const { call } = await open();
    const first = await call('web_fetch', { url });
    const second = await call('web_fetch', { url, offset: Number(/offset (\d+)/.exec(first.text)?.[1]) });
    expect(Buffer.byteLength(first.text)).toBeLessThan(MAX_RESULT_BYTES);
    expect((first.text + second.text).match(/夜/g)).toHaveLength(30_000);
  });

  it('passes on an image, and tells an error page, a binary and an oversized reply for what they are', async () => {
    expect((await fetched(await serving('png', 'image/png'))).images).toEqual([
      { mediaType: 'image/png', base64: btoa('png') },
    ]);
    const failures = [
      [await serving('Gone', 'text/plain', {}, 404), /HTTP 404.*Gone/s],
      [await serving('PK\0\0', 'application/zip'), /application\/zip, not text/],
      [await serving(gzipSync(Buffer.alloc(2e7)), 'text/plain', { 'content-encoding': 'gzip' }), /limit of 5 MB/],
    ] as const;
    for (const [page, text] of failures)
      expect(await fetched(page)).toEqual({ ok: false, text: expect.stringMatching(text) });
  });

  it('follows a redirect on the same host, but not for ever', async () => {
    const page = await site((request, response) =>
      request.url === '/end'
        ? response.end('arrived')
        : response.writeHead(302, { location: request.url === '/' ? '/end' : '/loop' }).end(),
    );
    expect((await fetched(page)).text).toContain('arrived');
    expect((await fetched({ url: `${page.url}/loop` })).text).toContain('more than 10 times');
  });

  it('reports a redirect to another host, or into the sandbox, as a new decision', async () => {
    const other = await site((_request, response) => response.end());
    const inside = await site((_request, response) => response.end(), INSIDE);
    for (const location of [`${other.url}/a`, `http://localhost:${inside.port}/`]) {
      const result = await fetched(await serving('', 'text/plain', { location }, 301));
      expect(result).toEqual({
        ok: false,
        text: expect.stringContaining(`new decision. To follow it, fetch ${location}`),
      });
    }
    expect([...other.sockets, ...inside.sockets]).toEqual([]);
  });

  it("takes localhost to be the sandbox's", async () => {
    const { port } = await site((_request, response) => response.end('inside'), INSIDE);
    const call = (await open()).prepare('web_fetch', { url: `localhost:${port}` });
    expect(call).toMatchObject({ hosts: [] });
    expect((await call.run(new AbortController().signal)).text).toContain('inside');
  });

  it("checks certificates, and trusts the person's own authority", async () => {
    const tls = certificate();
    const { host } = await listen(createHttps(tls, (_request, response) => response.end('trusted')));
    expect(await fetched({ url: host })).toEqual({ ok: false, text: expect.stringContaining('certificate') });
    const { call, attempts } = await open({ env: { NODE_EXTRA_CA_CERTS: tls.file } });
    expect((await call('web_fetch', { url: host })).text).toContain('trusted');
    expect(attempts).toEqual([{ host, allowed: true }]);
  });

  it('can be stopped while a page is being turned into text, and ends the thread that does it', async () => {
    const { url } = await serving('<div><p>Moths, and more moths.</p>'.repeat(100_000));
    const stop = new AbortController();
    const result = (await open()).call('web_fetch', { url }, stop.signal);
    const [worker] = await once(process, 'worker');
    await once(worker, 'online');
    const ended = once(worker, 'exit');
    stop.abort();
    expect(await result).toEqual({ ok: false, text: expect.stringContaining('The call was stopped') });
    expect(await ended).toEqual([1]);
  });

  it('hangs up on a silent server when stopped', async () => {
    const stop = new AbortController();
    const { url, sockets } = await site(() => stop.abort());
    expect(await (await open()).call('web_fetch', { url }, stop.signal)).toMatchObject({ ok: false });
    await expect.poll(() => sockets[0]?.destroyed, { timeout: 20_000 }).toBe(true);
  });
});
