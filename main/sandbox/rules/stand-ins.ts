// Folders that commands have to read hold a few files that they must not: each is hidden, or shown without its tokens.
import { existsSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isEnvName } from '#shared/domain/credentials';
import {
  entriesIn,
  homeOf,
  isDirect,
  lstat,
  pathEntries,
  realPath,
  rebase,
  unlockAbove,
} from '../../base/files/paths.ts';
import type { BoundarySpec } from '../types.ts';
import { allows, ruleFor } from './access.ts';
import { isToolSettings, scrubbed } from './scrub.ts';
import { SKIPPED } from './secrets.ts';
import type { Access, Rule } from './types.ts';

/** The folders that lead from a version manager's root to the settings of each version. */
const TOWARDS_SETTINGS =
  /^(versions|installs|tools|image|envs|node(js|-versions)?|installation|maven|etc|conf|v?\d.*)$/;
/** Relative to the folder above one on the PATH, which may be the system's. */
const IN_PREFIX = ['etc/npmrc', 'etc/pip.conf', '.condarc', 'conf/settings.xml'];

/** A toolchain is too large to search whole, unless `whole` says that it is part of a project of the person's. */
function suspectsIn(folder: string, whole: boolean): string[] {
  return entriesIn(folder).flatMap((entry) => {
    const { name } = entry;
    if (!entry.isDirectory()) return isEnvName(name) || isToolSettings(name) ? [join(folder, name)] : [];
    const enter = whole ? !SKIPPED.has(name) : TOWARDS_SETTINGS.test(name) || folder.endsWith('/envs');
    return enter ? suspectsIn(join(folder, name), whole) : [];
  });
}

function besideToolchains({ env }: BoundarySpec, rules: Rule[]): string[] {
  const home = realPath(homeOf(env));
  const inProject = (path: string) =>
    !SKIPPED.has(basename(path)) && dirname(path) !== home && existsSync(join(path, '../.git'));
  const prefixes = new Set(pathEntries(env).flatMap((entry) => realPath(dirname(entry)) ?? []));
  const paths = new Set([
    ...rules.flatMap(({ path, why }) => (why === 'toolchain' ? suspectsIn(path, inProject(path)) : [])),
    ...[...prefixes].flatMap((prefix) => IN_PREFIX.map((path) => join(prefix, path)).filter(lstat)),
  ]);
  return [...paths].filter((path) => {
    const rule = ruleFor(rules, path);
    return rule?.path !== path && (rule?.why === 'toolchain' || rule?.why === 'system');
  });
}

/** `gitConfigs` are named as commands see them. A backend that cannot mount hides a tool's settings, and leaves git's. */
export function standIns(
  spec: BoundarySpec,
  { rules, scratch, mounts }: Pick<Access, 'rules'> & { scratch: string; mounts: boolean },
  gitConfigs: string[],
): Rule[] {
  const { origin, root } = spec.workspace;
  const paths = [...(mounts ? gitConfigs : []), ...besideToolchains(spec, rules)];
  const shown = (path: string, source: string): Rule[] =>
    allows(ruleFor(rules, path), 'read') ? [{ path, source, access: 'read', why: 'secret' }] : [];
  return paths.flatMap((path, index): Rule[] => {
    const hidden: Rule[] = [{ path, access: 'none', why: 'secret' }];
    if (isEnvName(basename(path))) return hidden;
    const file = rebase(path, origin, root);
    unlockAbove(root, file);
    const text = isDirect(file) ? scrubbed(file) : undefined;
    if (text === undefined) return [];
    if (!mounts) return hidden;
    const source = join(scratch, `stand-in-${index}`);
    writeFileSync(source, text);
    return shown(path, source);
  });
}
