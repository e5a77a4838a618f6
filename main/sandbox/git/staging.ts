// What the run's own index has to be told. Git does it inside the boundary, where the project's filters may run.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../base/attempt.ts';
import { toGuest } from '../../base/files/paths.ts';
import { type RawPath, rawOf } from '../../base/files/raw-paths.ts';
import { fieldsOf } from '../../base/git/git.ts';
import type { BoundarySpec } from '../types.ts';
import { quoted } from './wrapper.ts';

/** To git, a tracked file that is hidden or left out looks deleted. */
const skip = (list: string) =>
  `xargs -0 git --literal-pathspecs ls-files -z -- <${list} | git update-index --skip-worktree -z --stdin`;

/** If one file cannot be staged, as when its filter fails, every new one is still listed. */
const stage = (list: string) =>
  `git update-index --add --remove --replace -z --stdin <${list} || xargs -0 -n1 git --literal-pathspecs add -fN -- <${list}`;

const listOf = (paths: Iterable<RawPath>) => Buffer.from([...paths].map((path) => `${path}\0`).join(''), 'latin1');

/** A file that was staged once is staged again each time, since the run may have put it back. */
function everStaged(file: string, work: RawPath[]): RawPath[] {
  const paths = new Set([...fieldsOf(attempt(() => readFileSync(file)) ?? Buffer.alloc(0)), ...work]);
  if (work.length > 0) writeFileSync(file, listOf(paths));
  return [...paths];
}

/** Those of the paths that belong to this work tree and to none inside it, from its top. */
export function pathsOfWorkTree(folder: string, workTrees: string[], paths: RawPath[]): RawPath[] {
  const prefixOf = (each: string) => each && `${rawOf(each)}/`;
  const prefix = prefixOf(folder);
  const inner = workTrees.map(prefixOf).filter((each) => each !== prefix && each.startsWith(prefix));
  return paths
    .filter((path) => path.startsWith(prefix) && !inner.some((each) => path.startsWith(each)))
    .map((path) => path.slice(prefix.length));
}

interface Places {
  /** Where commands see the workspace's root. */
  top: string;
  /** A folder that commands can read. */
  lists: { source: string; path: string };
  /** A file that lasts for the run. */
  record: string;
}

/** The command to run before any other. It is empty if there is nothing to do. */
export function indexCommand(spec: BoundarySpec, workTrees: string[], { top, lists, record }: Places): string {
  const staged = spec.work ? everStaged(record, spec.work) : [];
  const steps = [
    [skip, spec.tracking?.().absent ?? []],
    [stage, staged],
  ] as const;
  return workTrees
    .flatMap((folder, index) =>
      steps.flatMap(([command, all], step) => {
        const paths = pathsOfWorkTree(folder, workTrees, all);
        if (paths.length === 0) return [];
        const name = `paths-${index}-${step}`;
        writeFileSync(join(lists.source, name), listOf(paths));
        return `cd ${quoted(toGuest(join(top, folder)))} && { ${command(quoted(`${lists.path}/${name}`))}; }`;
      }),
    )
    .join('\n');
}
