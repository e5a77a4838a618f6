import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, type Stats } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { promisify } from 'node:util';
import { homeOf, isWithin, lstat, realPath, trace } from '../../base/files/paths.ts';
import { walk } from '../../base/files/raw-files.ts';
import { copyTree, survey } from '../../workspace/copy/copy.ts';
import type { Backend } from '../backends/types.ts';
import type { BoundarySpec } from '../types.ts';
import { ruleFor } from './access.ts';
import { mavenRepository } from './java.ts';
import type { Rule } from './types.ts';

interface Kind {
  /** Where its tool looks, relative to HOME. */
  inHome: string;
  /** Files that show that a project uses it. */
  marks: string[];
  /** The variable that moves it, and the rest of the path. */
  moved?: [string, string];
}

const CHANGES = 'cache-changes';
const COPIES = 'cache-copies';
/** The folders of a run's sandbox that hold what its commands have put in package caches. */
export const CACHE_FOLDERS = ['caches', CHANGES, COPIES];

const PYTHON = ['pyproject.toml', 'requirements.txt', 'setup.py'];
const GRADLE = ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'];

/** Only the folders of downloaded packages: the tokens and settings beside them stay out. */
function kinds(mac: boolean): Record<string, Kind> {
  const cache = mac ? 'Library/Caches' : '.cache';
  const pnpm = mac ? 'Library/pnpm' : '.local/share/pnpm';
  return {
    npm: { inHome: '.npm/_cacache', marks: ['package.json'], moved: ['npm_config_cache', '_cacache'] },
    pnpm: { inHome: `${pnpm}/store`, marks: ['pnpm-lock.yaml'], moved: ['PNPM_HOME', 'store'] },
    'pnpm-metadata': { inHome: `${cache}/pnpm`, marks: ['pnpm-lock.yaml'] },
    yarn: { inHome: `${cache}/${mac ? 'Yarn' : 'yarn'}`, marks: ['yarn.lock'] },
    'yarn-berry': { inHome: '.yarn/berry/cache', marks: ['yarn.lock'] },
    corepack: { inHome: '.cache/node/corepack', marks: ['package.json'], moved: ['COREPACK_HOME', ''] },
    bun: { inHome: '.bun/install/cache', marks: ['bun.lock', 'bun.lockb'] },
    pip: { inHome: `${cache}/pip`, marks: PYTHON, moved: ['PIP_CACHE_DIR', ''] },
    uv: { inHome: '.cache/uv', marks: ['uv.lock'], moved: ['UV_CACHE_DIR', ''] },
    cargo: { inHome: '.cargo/registry', marks: ['Cargo.toml'], moved: ['CARGO_HOME', 'registry'] },
    'cargo-git': { inHome: '.cargo/git', marks: ['Cargo.toml'], moved: ['CARGO_HOME', 'git'] },
    go: { inHome: 'go/pkg/mod', marks: ['go.mod'], moved: ['GOMODCACHE', ''] },
    maven: { inHome: '.m2/repository', marks: ['pom.xml'] },
    gradle: { inHome: '.gradle/caches', marks: GRADLE, moved: ['GRADLE_USER_HOME', 'caches'] },
    'gradle-wrapper': { inHome: '.gradle/wrapper', marks: GRADLE, moved: ['GRADLE_USER_HOME', 'wrapper'] },
  };
}

function movedByXdg(inHome: string, env: NodeJS.ProcessEnv): [base: string | undefined, rest: string] {
  const [, folder, rest = ''] = /^(\.cache|\.local\/share)\/(.*)/.exec(inHome) ?? [];
  return [folder && env[folder === '.cache' ? 'XDG_CACHE_HOME' : 'XDG_DATA_HOME'], rest];
}

/** The top of the run's files, and the folder in them where commands run. */
export const projectFolders = ({ root, folder = '' }: BoundarySpec['workspace']): string[] => [
  ...new Set([root, join(root, folder)]),
];

export function findCaches({ env, workspace }: BoundarySpec, macInside: boolean) {
  const inside = kinds(macInside);
  return Object.entries(kinds(process.platform === 'darwin')).map(([name, { inHome, marks, moved }]) => {
    const [base, rest] = moved && env[moved[0]] ? [env[moved[0]], moved[1]] : movedByXdg(inHome, env);
    const place = (name === 'maven' && mavenRepository(env)) || (base && join(base, rest));
    return {
      name,
      /** Where its tool looks inside the boundary, relative to HOME. */
      inHome: inside[name]?.inHome ?? inHome,
      /** The person's own, if they have one. */
      theirs: realPath(place && isAbsolute(place) ? place : join(homeOf(env), inHome)),
      /** Whether the project looks as if it uses it. */
      used: projectFolders(workspace).some((folder) => marks.some((mark) => lstat(join(folder, mark)))),
    };
  });
}

/** Where there are no overlays, a run gets its own copy once. It is a clone where the file system can. */
async function copyCache(theirs: string, copy: string, spec: BoundarySpec): Promise<void> {
  if (existsSync(copy)) return;
  spec.onProgress?.(`Copying the package cache ${theirs}`);
  mkdirSync(dirname(copy), { recursive: true });
  const draft = join(mkdtempSync(`${copy}-`), 'draft');
  const flags = process.platform === 'darwin' ? ['-cRp'] : ['-a', '--reflink=auto'];
  const copying =
    process.platform === 'win32'
      ? survey(theirs, () => true, spec.signal).then((found) => copyTree(theirs, draft, found, { signal: spec.signal }))
      : promisify(execFile)('/bin/cp', [...flags, theirs, draft], { signal: spec.signal });
  // A file that the person cannot read is one that their own tools go without as well.
  await copying.catch(() => spec.signal.throwIfAborted());
  mkdirSync(draft, { recursive: true });
  renameSync(draft, copy);
}

/** Shows the person's cache, at its own path where the backend can, with the run's changes kept apart. */
export async function cacheRule(
  { name, theirs, used }: ReturnType<typeof findCaches>[number],
  spec: BoundarySpec,
  backend: Backend,
  rules: Rule[],
): Promise<Rule | undefined> {
  if (!theirs || !(used || backend.overlays)) return undefined;
  // The profile has hidden it or made it writable, or a variable has pointed it at more than a cache.
  const over = ruleFor(rules, theirs);
  if (over && over.why !== 'home' && over.access !== 'read') return undefined;
  if (rules.some((rule) => isWithin(rule.path, theirs) && rule.access !== 'read')) return undefined;

  const source = join(trace(spec.stateDir).real, backend.overlays ? CHANGES : COPIES, name);
  if (backend.overlays) mkdirSync(source, { recursive: true });
  else await copyCache(theirs, source, spec);
  const under = backend.overlays ? theirs : undefined;
  return { path: backend.mounts ? theirs : source, source, under, access: 'write', why: 'cache' };
}

/** Whether a command has written a file in a package cache after this time. */
export async function cachesChangedSince(stateDir: string, time: number): Promise<boolean> {
  let changed = false;
  const visit = (_: string, stats: Stats) => {
    changed ||= stats.isFile() && stats.ctimeMs > time;
    return !changed;
  };
  for (const name of CACHE_FOLDERS) await walk(join(stateDir, name), visit);
  return changed;
}
