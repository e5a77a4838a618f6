// Everything that a boundary is to be, worked out once for every backend.

import { existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import { totalmem } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { chosenFolder } from '#shared/domain/folder';
import { isInside, parseHostRule, splitHostPort } from '#shared/domain/hosts';
import { DEFAULT_COMMAND_SECONDS, DEFAULT_PROCESSES } from '#shared/domain/profile';
import { findProgram, isWithin, lstat, makeFolder, pathEntries, rebase, trace } from '../../base/files/paths.ts';
import { removeTree } from '../../base/files/raw-files.ts';
import { makeShortcut, shortcutTo } from '../../base/files/shortcut.ts';
import type { Backend } from '../backends/types.ts';
import { withOwnGit } from '../git/own-git.ts';
import { writeGitWrapper } from '../git/wrapper.ts';
import { hideHistory } from '../history/history.ts';
import type { BoundarySpec } from '../types.ts';
import { allows, compileAccess, ruleFor } from './access.ts';
import { cacheRule, findCaches } from './caches.ts';
import { findRepositories } from './git.ts';
import { commandEnvironment, furnishHome } from './home.ts';
import { sharedPackages } from './links-out.ts';
import { withMktemp } from './mktemp.ts';
import { sweepPlaceholders } from './placeholders.ts';
import { closedBranches, placeRules, requireOwnFolder } from './placement.ts';
import { findSecrets } from './secrets.ts';
import { standIns } from './stand-ins.ts';
import { managedFolders } from './toolchains.ts';
import { type CompiledProfile, type Defer, OWN, type Rule } from './types.ts';

export function networkOf({
  profile,
  grant,
}: Pick<BoundarySpec, 'profile' | 'grant'>): Pick<CompiledProfile, 'hosts' | 'services'> {
  const hosts = [...profile.hosts, ...(grant?.hosts ?? [])].map(parseHostRule);
  // Commands do not ask the proxy for the loopback, so a rule for one of its ports is a service.
  const local = hosts.filter((rule) => /^[^*].*:\d+$/.test(rule)).map(splitHostPort);
  const ports = local.filter(({ host }) => isInside(host)).map(({ port }) => port);
  return { hosts, services: [...new Set([...profile.services, ...ports])] };
}

export async function compileProfile(spec: BoundarySpec, backend: Backend, defer: Defer): Promise<CompiledProfile> {
  const { profile, workspace } = spec;
  mkdirSync(spec.stateDir, { recursive: true, mode: 0o700 });
  const state = trace(spec.stateDir).real;
  const scratch = mkdtempSync(join(state, 'boundary-'));
  defer(() => removeTree(scratch));

  sweepPlaceholders(spec.stateDir);
  const access = compileAccess(spec);
  requireOwnFolder(workspace);
  const secrets = await findSecrets(spec);
  defer(secrets.remember);
  const named = new Set(access.rules.map((rule) => rule.path));
  const secretRules = secrets.paths
    .filter((path) => !named.has(path))
    .map((path): Rule => ({ path, access: 'none', why: 'secret' }));
  const wanted = access.rules.filter(({ why }) => backend.hostPrograms || (why !== 'system' && why !== 'toolchain'));
  let rules = placeRules([...wanted, ...secretRules], spec, backend.mounts, defer);
  const top = backend.mounts ? workspace.origin : workspace.root;
  const readable = (path: string) => isAbsolute(path) && allows(ruleFor(rules, trace(path).real), 'read');

  function own(source: string, inside: string, mode: Rule['access'] = 'write') {
    makeFolder(dirname(source), source);
    const path = backend.mounts ? inside : source;
    rules.push({ path, source, access: mode, why: 'private' });
    return { source, path };
  }
  function shortcut(path: string, target: string): string {
    defer(makeShortcut(path, target));
    access.links.push(...trace(path).links);
    return path;
  }
  const lasting = spec.home === 'worker' ? state : scratch;
  const isFirst = spec.home === 'worker' && !lstat(join(lasting, 'home'));
  const home = own(join(lasting, 'home'), `${OWN}/home`);
  const tmp = own(join(lasting, 'tmp'), '/tmp');
  const output = own(join(scratch, 'output'), `${OWN}/output`);
  const canary = own(join(scratch, 'canary'), `${OWN}/canary`, 'read');
  const shared = own(join(state, 'caches'), `${OWN}/caches`);

  const git = findRepositories(spec, { rules, top, readable }, secrets);
  rules.push(...standIns(spec, { rules, scratch, mounts: backend.mounts }, git.configs));
  const files = [...new Set([...secrets.paths, ...(spec.secrets?.() ?? [])])];
  const history = await hideHistory(spec, { wanted, rules, top, mounts: backend.mounts, files }, git.personsDirs);
  rules.push(...history.rules);
  const ownGit = await withOwnGit(spec, history.shown, { rules, mounts: backend.mounts, top, state, lists: canary });
  rules = ownGit.rules;
  access.advice.push(...history.advice, ...git.advice, ...ownGit.advice);
  if (isFirst) for (const text of access.advice) spec.onAdvice?.(text);

  rules.push(...(await sharedPackages(spec, backend, access)));
  const links = new Map<string, string>();
  for (const { inHome, path } of managedFolders(spec.env)) if (readable(path)) links.set(inHome, path);
  let pnpmStore = '';
  for (const cache of findCaches(spec, !backend.mounts)) {
    const rule = await cacheRule(cache, spec, backend, access.rules);
    const source = join(shared.source, cache.name);
    if (!rule) makeFolder(shared.source, source);
    // A container's HOME may be on a Windows disk, where links cannot be made.
    const inPlace = backend.hostPrograms ? undefined : `${home.path}/${cache.inHome}`;
    const path = inPlace ?? rule?.path ?? `${shared.path}/${cache.name}`;
    if (rule || inPlace) rules.push({ source, access: 'write', why: 'cache', ...rule, path });
    if (!inPlace) links.set(cache.inHome, path);
    if (cache.name === 'pnpm') pnpmStore = path;
  }
  const short = backend.mounts ? undefined : shortcut(shortcutTo(lasting), lasting);
  if (short && workspace.root !== workspace.origin) {
    // The copy's installed dependencies name these.
    shortcut(shortcutTo(workspace.root), workspace.root);
    pnpmStore = shortcut(shortcutTo(workspace.root, 'pnpm'), pnpmStore);
  }
  furnishHome(home.source, { env: spec.env, links, pnpmStore, changeable: access.changeable });
  if (backend.mounts) rules.push(...closedBranches(rules));

  function seenAt(path: string): string | undefined {
    const isTheirs = readable(path) && ruleFor(rules, trace(path).real)?.why !== 'private';
    if (!isWithin(path, workspace.origin)) return isTheirs || path.startsWith('/dev/') ? path : undefined;
    return rebase(path, workspace.origin, top === workspace.origin ? top : shortcutTo(top));
  }
  const searched = pathEntries({ PATH: spec.env.PATH || '/usr/local/bin:/usr/bin:/bin' })
    .map((entry) => rebase(entry, workspace.origin, top))
    .filter((entry) => isWithin(entry, top) || (existsSync(entry) && readable(entry)));
  const programs = backend.mounts ? searched : withMktemp(searched, own(join(scratch, 'bin'), '', 'read').path);
  const gitProgram = !backend.mounts && ownGit.gitDirs.size > 0 && findProgram('git', searched);
  if (gitProgram) {
    const { path: folder } = own(join(scratch, 'git-bin'), '', 'read');
    writeGitWrapper(folder, gitProgram, ownGit.gitDirs);
    programs.unshift(folder);
  }
  const path = backend.hostPrograms ? programs : undefined;

  return {
    ...access,
    ...networkOf(spec),
    rules,
    top,
    workdir: chosenFolder({ ...workspace, origin: top }),
    scratch,
    canary,
    outputDir: output.path,
    gitCommand: ownGit.command,
    env: commandEnvironment(spec, {
      ...backend,
      hasHosts: networkOf(spec).hosts.length > 0,
      home: short ? `${short}/home` : home.path,
      tmp: short ? `${short}/tmp` : tmp.path,
      seenAt,
      pnpmStore,
      path,
      readable,
      objects: history.alternates,
    }),
    limits: {
      commandSeconds: profile.limits.commandSeconds ?? DEFAULT_COMMAND_SECONDS,
      memoryMb: profile.limits.memoryMb ?? Math.floor((totalmem() * 0.75) / 2 ** 20),
      processes: profile.limits.processes ?? DEFAULT_PROCESSES,
    },
  };
}
