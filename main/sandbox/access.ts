// Turns a profile into rules on the person's own paths. The deepest rule over a path decides.

import { basename, join, resolve } from 'node:path';
import { credentialStores, isEnvName } from '#shared/credentials';
import { NightjarError } from '#shared/errors';
import { PROTECTED_NAMES } from '#shared/hidden';
import { expandHome } from '#shared/home';
import { isTooWide } from '#shared/profile';
import { homeOf, type Link, lstat, realPath, rebase, trace, within } from './paths.ts';
import { certificatesOf } from './plan/certificates.ts';
import { keptInGitDir, linkedGitDirs } from './plan/git.ts';
import { installationOf, SYSTEM_FOLDERS, toolchainPaths } from './plan/toolchains.ts';
import type { BoundarySpec } from './types.ts';

export interface Rule {
  path: string;
  access: 'write' | 'read' | 'none';
  why:
    | 'system'
    | 'toolchain'
    | 'certificates'
    | 'workspace'
    | 'protected'
    | 'git'
    | 'secret'
    | 'history'
    | 'credentials'
    | 'data'
    | 'home'
    | 'profile'
    | 'grant'
    | 'private'
    | 'cache';
  /** What is seen at `path`, if not the host's own file. */
  source?: string;
  /** A folder that shows through `source` and is never changed. */
  under?: string;
}

export interface Access {
  rules: Rule[];
  /** The links by which the person's paths lead to the rules' real ones. */
  links: Link[];
  /** What the person may expect to be open and is not, and how to open it. */
  advice: string[];
  /** Whether a command could have changed this file of the person's, or a link on the way to it. */
  changeable(path: string): boolean;
}

export type AccessSpec = Pick<BoundarySpec, 'profile' | 'workspace' | 'dataDir' | 'env' | 'grant' | 'secrets'>;

export function ruleFor<T extends { path: string }>(rules: Iterable<T>, path: string): T | undefined {
  let deepest: T | undefined;
  for (const rule of rules) {
    if (within(rule.path, path) && rule.path.length >= (deepest?.path.length ?? 0)) deepest = rule;
  }
  return deepest;
}

export const allows = (rule: Rule | undefined, access: 'read' | 'write'): boolean =>
  rule?.access === 'write' || rule?.access === access;

const refuse = (why: string) => new NightjarError('sandbox-error', `The sandbox cannot be set up: ${why}`);

export function compileAccess(spec: AccessSpec): Access {
  const { profile, workspace, dataDir, env, grant } = spec;
  const { origin, root } = workspace;
  const { real: home, links } = trace(homeOf(env));
  if (within(origin, home) || isTooWide('write', origin)) {
    throw refuse(`${origin} is too wide to be a workspace. Choose a project's own folder.`);
  }
  const absolute = (path: string) => resolve(origin, expandHome(path, home));
  const writable = [origin, ...profile.write.map((path) => trace(absolute(path)).real)];
  const changeable = (path: string) => writable.some((folder) => path !== folder && within(folder, path));
  const steady = (traced: { links: Link[] }) => !traced.links.some((link) => changeable(link.path));

  const rules = new Map<string, Rule>();
  const set = (path: string, access: Rule['access'], why: Rule['why']) => rules.set(path, { path, access, why });
  const at = (path: string) => ruleFor(rules.values(), path);
  const sealed: Rule[] = [
    { path: trace(dataDir).real, access: 'none', why: 'data' },
    ...credentialStores(home).map(
      (path): Rule => ({ path: realPath(path) ?? path, access: 'none', why: 'credentials' }),
    ),
  ];
  const sealOver = (path: string) => sealed.find((seal) => within(seal.path, path) && !within(seal.path, origin));
  // Following a link is safe here: it can only hide more.
  const hidden = profile.hide.map((path) => rebase(trace(rebase(absolute(path), origin, root)).real, root, origin));

  function offer(path: string, why: Rule['why']): void {
    if (allows(at(path), 'read') && (why === 'system' || realPath(path) === path)) return;
    const traced = trace(path);
    const { real } = traced;
    const closed = sealOver(real) || hidden.some((folder) => within(folder, real));
    if (closed || !steady(traced) || !lstat(real) || within(real, home)) return;
    if (why !== 'system' && isTooWide('read', real)) return;
    links.push(...traced.links);
    if (!allows(at(real), 'read')) set(real, 'read', why);
  }

  const advice: string[] = [];
  function open(named: string, access: 'read' | 'write', why: 'profile' | 'grant'): void {
    const traced = trace(absolute(named));
    const { real } = traced;
    if (!steady(traced)) {
      advice.push(`${named} stays closed: it is a link that commands could change. Name its target, ${real}.`);
      return;
    }
    const seal = sealed.find(({ path }) => within(path, real) && !(within(path, origin) && within(origin, real)));
    if (seal)
      throw refuse(`${named} holds ${seal.why === 'data' ? "Nightjar's data" : 'credentials'}, and stays hidden.`);
    if (isTooWide(access, real) || (within(real, home) && (access === 'write' || real !== home))) {
      throw refuse(`${named} is too wide to ${access}. Name a folder inside it.`);
    }
    links.push(...traced.links);
    if (why === 'profile' && hidden.includes(real)) return;
    const secret = isSecret(spec, at(real), real) && !allows(rules.get(real), access);
    if (secret || !allows(at(real), access)) set(real, access, why);
  }

  if (!isTooWide('read', home)) set(home, 'none', 'home');
  set(origin, 'write', 'workspace');
  for (const path of SYSTEM_FOLDERS) offer(path, 'system');
  const toolchains = toolchainPaths(env, (entry) => !within(origin, entry) && steady(trace(entry)));
  // Node may need the libraries beside it. Electron's are mounted by the backend.
  if (!process.versions.electron) toolchains.push(...installationOf(resolve(process.execPath, '..'), home));
  for (const path of toolchains.sort()) offer(path, 'toolchain');
  for (const path of Object.values(certificatesOf(env))) offer(resolve(path), 'certificates');
  for (const gitDir of linkedGitDirs(workspace).filter((path) => !sealOver(path))) {
    set(gitDir, 'read', 'git');
    for (const path of keptInGitDir(gitDir)) if (path !== origin) set(path, 'none', 'secret');
  }
  for (const name of PROTECTED_NAMES) {
    set(join(origin, name), 'read', 'protected');
    const target = rebase(realPath(join(root, name)) ?? root, root, origin);
    if (target !== origin && within(origin, target)) set(target, 'read', 'protected');
  }
  for (const path of hidden) if (path !== origin) set(path, 'none', 'profile');
  for (const seal of sealed) if (seal.path !== origin) rules.set(seal.path, seal);
  for (const [why, opened] of [
    ['profile', profile],
    ['grant', grant],
  ] as const) {
    for (const access of ['write', 'read'] as const) for (const path of opened?.[access] ?? []) open(path, access, why);
  }
  // The person's own git runs what these name.
  for (const name of ['hooks', 'config']) {
    const path = join(origin, '.git', name);
    if (allows(at(path), 'write')) set(path, 'read', 'protected');
  }
  return {
    rules: [...rules.values()],
    links,
    advice,
    changeable: (path) => !steady(trace(path)) || changeable(trace(path).real),
  };
}

/** Whether the profile alone lets a command do that. The path is one of the host's, or lies in the private copy. */
export function profileAllows(spec: Omit<AccessSpec, 'grant'>, access: 'read' | 'write', realPath: string): boolean {
  const { origin, root } = spec.workspace;
  const path = rebase(realPath, root, origin);
  const rule = ruleFor(compileAccess({ ...spec, grant: undefined }).rules, path);
  return allows(rule, access) && !isHiddenSecret(spec, rule, path);
}

function isSecret({ workspace, secrets }: AccessSpec, rule: Rule | undefined, path: string): boolean {
  if (secrets?.().includes(path)) return true;
  return (within(workspace.origin, path) || rule?.why === 'toolchain') && isEnvName(basename(path));
}

/** A credential file of the person's that no rule names. */
export function isHiddenSecret(spec: AccessSpec, rule: Rule | undefined, path: string): boolean {
  return rule?.path !== path && isSecret(spec, rule, path) && lstat(path)?.isDirectory() === false;
}
