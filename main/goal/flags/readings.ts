import type { FileChange } from '#shared/domain/changes';
import type { FlagKind } from '#shared/domain/flags';
import { nextSlice, sliceIsOver } from '../../base/files/raw-files.ts';
import type { Version } from '../../base/git/trees.ts';
import { isTest, languageOf } from '../../workspace/file-kinds.ts';
import type { VersionedChange } from '../../workspace/types.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { changedConfig } from './config.ts';
import { addedMarkers, addedSecrets } from './markers.ts';
import { runByChecks } from './scripts.ts';
import { type SuiteEdit, suiteEdit } from './tests.ts';
import type { Edit, Finding } from './types.ts';

const FILE_BYTES = 2 * 1024 * 1024;
const FILES_AT_ONCE = 250;
const PUT_BACK: FlagKind[] = ['check-changed', 'runner-config-changed', 'lint-config-changed'];

const textOf = (bytes?: Buffer) => new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');

/** What one changed file shows by itself. */
interface Reading {
  findings: Finding[];
  suite: SuiteEdit;
  originals: string[];
}

type RunByChecks = Awaited<ReturnType<typeof runByChecks>>;

function readingOf(edit: Edit, run: RunByChecks): Reading {
  const config = changedConfig(edit, run);
  return {
    findings: [...config, ...addedMarkers(edit), ...addedSecrets(edit)],
    suite: suiteEdit(edit),
    originals: [
      ...(config.some(({ kind }) => PUT_BACK.includes(kind)) ? [edit.oldPath, edit.path] : []),
      ...(edit.status !== 'added' && isTest(edit.oldPath) ? [edit.oldPath] : []),
    ],
  };
}

/** A night's diff grows, and a round changes little of it, so each workspace's last readings are kept. */
const last = new WeakMap<Workspace, { terms: string; run: RunByChecks; readings: Map<string, Reading> }>();

export async function readingsOf(
  workspace: Workspace,
  from: string,
  changes: VersionedChange[],
  checks: string[],
  folder: string,
) {
  if (changes.length === 0) return [];
  const terms = JSON.stringify([from, checks]);
  const known = last.get(workspace)?.terms === terms ? last.get(workspace) : undefined;
  const atStart = async (path: string) => textOf((await workspace.read(from, [path], FILE_BYTES)).get(path));
  const run = known?.run ?? (await runByChecks(checks, atStart, folder));
  const keyed = changes.map((change) => ({ ...change, key: JSON.stringify(change) }));
  const readings = new Map(known?.readings);
  const unread = keyed.filter(({ key }) => !readings.has(key));
  for (let start = 0; start < unread.length; start += FILES_AT_ONCE) {
    const some = unread.slice(start, start + FILES_AT_ONCE);
    // One NUL in a comment makes a test binary to git, and it still runs.
    const isReadable = ({ binary, path }: FileChange) => !binary || languageOf(path);
    const versions = some.flatMap(({ change, before, after }) =>
      isReadable(change) ? [before ?? [], after ?? []].flat() : [],
    );
    const bytesOf = await workspace.readVersions(versions, FILE_BYTES);
    for (const { key, change, before, after } of some) {
      if (sliceIsOver()) await nextSlice();
      const text = (version?: Version) => textOf(isReadable(change) ? bytesOf(version) : undefined);
      const edit = { ...change, oldPath: change.oldPath ?? change.path, before: text(before), after: text(after) };
      // A slice of a string keeps the whole in memory, and a clone does not.
      readings.set(key, structuredClone(readingOf(edit, run)));
    }
  }
  const current = new Map(keyed.map(({ key }) => [key, readings.get(key) as Reading]));
  last.set(workspace, { terms, run, readings: current });
  return [...current.values()];
}
