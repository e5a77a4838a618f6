import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative, sep } from 'node:path';
import * as z from 'zod';
import { isEnvName } from '#shared/domain/credentials';
import { attempt } from '../../base/attempt.ts';
import { isWithin } from '../../base/files/paths.ts';
import { entriesIn, namesIn, nextSlice, sliceIsOver, statInside } from '../../base/files/raw-files.ts';
import { ancestorsOf, childOf, nameOf, onDisk, type RawPath, rawOf, textOf } from '../../base/files/raw-paths.ts';
import { fieldsOf, gitAt } from '../../base/git/git.ts';
import { branchOf, describe, gitDirOf, isOn, settingAsPath, settingsOf, topAbove } from '../../base/git/repository.ts';
import { type Hiding, isHidden, isProtected, pathsInside, withRealPath } from './hiding.ts';
import { IgnoreMatcher, ignoreRulesSchema } from './ignore-rules.ts';
import { linkedPackages, linkOutSchema, linksOut } from './links-out.ts';

/** What git knew about the person's folder when the run started. */
export const frozenSchema = z.object({
  rules: ignoreRulesSchema,
  /** The repository that the origin belongs to. */
  repository: z
    .object({
      top: z.string(),
      head: z.string().optional(),
      /** Null if no branch was checked out. Absent if that was not recorded. */
      branch: z.string().nullish(),
    })
    .optional(),
  /** Folders of the workspace from which git runs hooks, and files that its hooks are symlinks to. */
  hooks: z.array(z.string()),
  /** The index file of each repository that begins at the origin or below it. */
  indexes: z.array(z.object({ folder: z.string(), index: z.string() })),
  /** Symlinks such as `.env` that lead to a file of the workspace, which is as secret as they are. */
  secretLinks: z.array(z.object({ link: z.string(), target: z.string() })),
  linksOut: z.array(linkOutSchema).default([]),
  emptySubmodules: z.array(z.string()).default([]),
});
export type Frozen = z.infer<typeof frozenSchema>;

/**
 * A project that begins in an empty folder has no rules yet, and what it installs would bury the diff. So these are
 * ignored unless the person already had such a folder among their files.
 */
const GENERATED = ['node_modules', '.venv', '__pycache__', '.pytest_cache', '.mypy_cache', '.ruff_cache'];

const patternsIn = (file: string | Buffer): string =>
  attempt(() => statSync(file).isFile() && new TextDecoder().decode(readFileSync(file))) || '';

/** Git does not follow a `.gitignore` that is a symlink either. */
function gitignoreIn(top: string, folder: RawPath): string {
  const path = childOf(folder, '.gitignore');
  return statInside(top, path)?.isFile() ? patternsIn(onDisk(top, path)) : '';
}

function globalPatterns(top: string, settings: Map<string, string>): string {
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore');
  return patternsIn(settingAsPath(top, settings.get('core.excludesfile') ?? usual));
}

async function inspect(top: string, untrusted: string[]) {
  if (statInside(top, '.git')?.isSymbolicLink()) return undefined;
  const git = gitAt(join(top, '.git'), untrusted);
  const [described, branch, settings, index] = await Promise.all([
    describe(git),
    branchOf(git),
    settingsOf(git),
    git([`--work-tree=${top}`, '-C', top, 'ls-files', '-z'], { exit: [0, 128] }),
  ]);
  if (!described) return undefined;
  const hooks = settingAsPath(top, settings.get('core.hookspath') || join(described.commonDir, 'hooks'));
  return {
    head: described.head,
    branch,
    index: join(gitDirOf(top), 'index'),
    tracked: fieldsOf(index.stdout),
    patterns: `${globalPatterns(top, settings)}\n${patternsIn(join(described.commonDir, 'info', 'exclude'))}`,
    ignoreCase: isOn(settings.get('core.ignorecase')),
    hooks: [hooks, ...(namesIn(hooks, '') ?? []).map((name) => join(hooks, textOf(name)))],
  };
}

/** The rules that hold at the origin itself. */
async function outermost(origin: string, untrusted: string[]) {
  const top = topAbove(origin);
  const found = top === undefined ? undefined : await inspect(top, untrusted);
  if (top !== undefined && found) {
    const prefix = rawOf(relative(top, origin).replaceAll(sep, '/'));
    const folders = [...new Set(['', ...ancestorsOf(prefix), prefix])].map((path) => ({
      path,
      isRepository: path === '',
      patterns: `${path ? '' : found.patterns}\n${gitignoreIn(top, path)}`,
    }));
    const tracked = found.tracked.filter((path) => !prefix || isWithin(path, prefix));
    const matcher = new IgnoreMatcher({ prefix, ignoreCase: found.ignoreCase, folders, tracked });
    // A folder that its repository ignores, as one for the home folder's dotfiles does, is no part of it.
    if (!prefix || !matcher.ignores('', true))
      return {
        matcher,
        hooks: found.hooks,
        repository: { top, head: found.head, branch: found.branch },
        index: !prefix && found.index,
      };
  }
  const settings = await settingsOf(gitAt(sep, untrusted));
  const patterns = `${globalPatterns(origin, settings)}\n${gitignoreIn(origin, '')}`;
  const folders = [{ path: '', isRepository: true, patterns }];
  return { matcher: new IgnoreMatcher({ prefix: '', ignoreCase: false, folders, tracked: [] }), hooks: [] };
}

export const belongsToRepository = async (folder: string, untrusted: string[]): Promise<boolean> =>
  (await outermost(folder, untrusted)).repository !== undefined;

export async function freeze(
  origin: string,
  hiding: Hiding,
  untrusted: string[],
  signal?: AbortSignal,
): Promise<Frozen> {
  const { matcher, hooks: outerHooks, repository, index } = await outermost(origin, untrusted);
  const hooks = [...outerHooks];
  const indexes = index ? [{ folder: '', index }] : [];
  const generated = new Set(GENERATED);
  const secretLinks: Frozen['secretLinks'] = [];
  const links: RawPath[] = [];
  const emptySubmodules: RawPath[] = [];
  const folders: RawPath[] = [''];
  for (const folder of folders) {
    if (sliceIsOver()) await nextSlice(signal);
    const entries = entriesIn(origin, folder);
    const has = (name: string) => entries.some((entry) => entry.name === name);
    // A submodule is the only folder that git tracks by its own name.
    const isTracked = () =>
      matcher.tracks(folder) && matcher.rules.tracked.includes(childOf(matcher.rules.prefix, folder));
    if (entries.length === 0 && isTracked()) emptySubmodules.push(folder);
    if (folder && (has('.git') || has('.gitignore'))) {
      const nested = has('.git') ? await inspect(join(origin, textOf(folder)), untrusted) : undefined;
      const path = childOf(matcher.rules.prefix, folder);
      const patterns = `${nested?.patterns ?? ''}\n${gitignoreIn(origin, folder)}`;
      const tracked = nested?.tracked.map((file) => childOf(path, file)) ?? [];
      matcher.add({ path, isRepository: nested !== undefined, patterns }, tracked);
      hooks.push(...(nested?.hooks ?? []));
      if (nested) indexes.push({ folder, index: nested.index });
    }
    for (const { name } of entries.filter((entry) => entry.isSymbolicLink() && isEnvName(entry.name))) {
      const link = childOf(folder, name);
      const [, target] = pathsInside(origin, [join(origin, textOf(link))], withRealPath);
      // A target with a name of the same kind is a template, or is hidden already.
      if (target && !nameOf(target).startsWith('.env') && statInside(origin, target)?.isFile())
        secretLinks.push({ link, target });
    }
    for (const { name } of entries.filter((entry) => entry.isSymbolicLink()))
      if (!isHidden(hiding, childOf(folder, name), false)) links.push(childOf(folder, name));
    for (const { name } of entries.filter((entry) => entry.isDirectory())) {
      const path = childOf(folder, name);
      if (name === 'node_modules') links.push(...linkedPackages(origin, path));
      if (isProtected(path) || isHidden(hiding, path, true) || matcher.ignores(path, true)) continue;
      generated.delete(name);
      folders.push(path);
    }
  }
  const weakest = [...generated].map((name) => `${name}/\n`).join('');
  for (const folder of matcher.rules.folders) if (folder.isRepository) folder.patterns = weakest + folder.patterns;
  return {
    rules: matcher.rules,
    repository,
    hooks: pathsInside(origin, hooks, withRealPath),
    indexes,
    secretLinks,
    emptySubmodules,
    linksOut: linksOut(origin, links, (link) => matcher.tracks(link)),
  };
}
