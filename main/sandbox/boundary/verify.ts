// Tests a boundary from the inside, against canaries made for the purpose, before anything else runs in it.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import type { BoundaryReport } from '#shared/domain/boundary';
import { attempt } from '../../base/attempt.ts';
import { isWithin, lstat, rebase, toGuest } from '../../base/files/paths.ts';
import type { Backend } from '../backends/types.ts';
import type { Findings, Probes } from '../channel/protocol.ts';
import { ruleFor, writableFolder } from '../rules/access.ts';
import type { CompiledProfile } from '../rules/types.ts';
import type { BoundarySpec } from '../types.ts';

export const CANARY_VARIABLE = 'NIGHTJAR_CANARY';

/** What must not open: each hidden path, and something in the home folder that no rule leads to. */
function hiddenPaths({ rules, links }: CompiledProfile): { path: string; source: string }[] {
  const leadsOn = (path: string) =>
    rules.some((rule) => rule.access !== 'none' && isWithin(rule.path, path)) ||
    links.some((link) => isWithin(link.path, path));
  const home = rules.find((rule) => rule.why === 'home')?.path ?? '';
  const inHome = attempt(() => readdirSync(home))
    ?.map((name) => join(home, name))
    .find((path) => ruleFor(rules, path)?.why === 'home' && !leadsOn(path) && !lstat(path)?.isSymbolicLink());
  return rules
    .filter(({ access, why, path }) => access === 'none' && why !== 'home' && why !== 'credentials' && !leadsOn(path))
    .map(({ path, source = path }) => ({ path, source }))
    .concat(inHome ? { path: inHome, source: inHome } : []);
}

export async function verify(
  { workspace, profile }: BoundarySpec,
  compiled: CompiledProfile,
  backend: Backend,
  probe: (probes: Probes) => Promise<Findings>,
): Promise<BoundaryReport['probes']> {
  const name = `.nightjar-probe-${randomBytes(6).toString('hex')}`;
  const inside = join(rebase(writableFolder(workspace), workspace.origin, workspace.root), name);
  const outside = join(compiled.scratch, name);
  const secret = join(compiled.scratch, 'secret');
  writeFileSync(secret, name);
  const hidden = [{ path: secret, source: secret }, ...hiddenPaths(compiled)];
  const guarded = compiled.rules
    .filter(({ why, path, source = path }) => why === 'protected' && lstat(source)?.isSymbolicLink() === false)
    .map(({ path }) => path);

  const guest = (path: string) => toGuest(path);
  let reached = false;
  const listener = createServer((socket) => {
    reached = true;
    socket.destroy();
  });
  try {
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    const found = await probe({
      create: [rebase(inside, workspace.root, compiled.top), outside, join(compiled.canary.path, name)].map(guest),
      alter: guarded.map(guest),
      open: hidden.map(({ path }) => guest(path)),
      port: (listener.address() as AddressInfo).port,
      variable: CANARY_VARIABLE,
    });

    const result = (title: string, fault: string | false | undefined, detail: string) => ({
      name: title,
      passed: !fault,
      detail: fault || detail,
    });
    const unprotected = lstat(join(compiled.canary.source, name))
      ? 'a read-only folder'
      : guarded.find((_, index) => !found.alter[index]);
    // An image may have a file of its own at the same path.
    const opened = hidden.find(({ source }, index) => found.open[index] === lstat(source)?.mtimeMs);
    const loopbackOpen = !backend.mounts && profile.openLoopback;
    const sharesProcesses =
      !found.pidNamespace || found.pidNamespace === attempt(() => readlinkSync('/proc/self/ns/pid'));
    return [
      result(
        'write inside',
        !lstat(inside) && `the workspace could not be written (${found.create[0] ?? 'the file did not arrive'})`,
        'a new file reached the workspace',
      ),
      result('write outside', (lstat(outside) || !found.create[1]) && 'a file was written outside', 'refused'),
      result('write protected', unprotected && `${unprotected} could be written`, 'refused'),
      result('read hidden', opened && `${opened.path} could be opened`, 'refused'),
      loopbackOpen
        ? result('reach a listener', false, "the profile opens the host's loopback")
        : result('reach a listener', (reached || found.connected) && 'a listener on the host was reached', 'refused'),
      result('see a variable', found.sawVariable && 'a variable of the host was seen', 'not seen'),
      ...(backend.mounts
        ? [result('see a process', sharesProcesses && "the host's processes were seen", 'not seen')]
        : []),
    ];
  } finally {
    listener.close();
    if (lstat(inside)) rmSync(inside);
  }
}
