import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { expect, it, onTestFinished } from 'vitest';
import { site } from '../proxy/listeners.ts';
import { folder, processesNaming } from './open.ts';

const HOST = `
  import { openExternals } from '#main/external/externals';
  import { defaultProfile } from '#shared/domain/profile';
  const [stateDir, script, url] = process.argv.slice(2);
  const servers = { m: { command: process.execPath, args: [script, stateDir + '/marker'], env: {}, computer: false } };
  openExternals({ profile: defaultProfile(), servers, stateDir, env: process.env, onHost() {}, onNotice() {} }).then(async (externals) => {
    process.once('message', () => externals.close().then(() => process.disconnect()));
    process.send(await externals.tools[1].prepare({ action: 'open', url }).run(new AbortController().signal));
  });`;

it.runIf(process.platform === 'linux').each(['a close', 'kill -9'])(
  'leaves no process of a server or of the browser after %s',
  async (ending) => {
    const own = folder();
    const outfile = join(own, 'host.cjs');
    symlinkSync(resolve('node_modules'), join(own, 'node_modules'));
    const external = ['playwright-core', 'linkedom', 'turndown', '@mozilla/*', '@modelcontextprotocol/*'];
    await build({
      stdin: { contents: HOST, resolveDir: import.meta.dirname },
      bundle: true,
      platform: 'node',
      external,
      outfile,
      define: { 'import.meta.url': '__filename' },
    });
    const { url } = await site((_request, response) => response.end('hello'));
    const env = { PATH: process.env.PATH, CHROME_PATH: process.env.CHROME_PATH, HOME: own, TMPDIR: own };
    const args = [outfile, own, join(import.meta.dirname, 'moody-server.mjs'), url];
    const host = spawn(process.execPath, args, { env, stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
    onTestFinished(() => void host.kill('SIGKILL'));
    expect(await once(host, 'message')).toMatchObject({ 0: { ok: true } });
    expect(processesNaming(`${own}/marker`)).toHaveLength(2);
    expect(processesNaming(`--user-data-dir=${own}`)).not.toEqual([]);
    if (ending === 'kill -9') host.kill('SIGKILL');
    else host.send('close');
    await once(host, 'exit');
    await expect.poll(() => processesNaming(own), { timeout: 30_000 }).toEqual([]);
  },
);
