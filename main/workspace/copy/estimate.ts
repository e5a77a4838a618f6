// What a run would make of a folder, for the form to say before it starts.
import type { CopyEstimate } from '#shared/domain/changes';
import { freeBytesAt } from '../../base/files/raw-files.ts';
import { textOf } from '../../base/files/raw-paths.ts';
import { largestOf, survey } from './copy.ts';
import { findCredentials } from './credentials.ts';
import { freeze } from './freeze.ts';
import { copyFilter, hidingOf, type Spec } from './hiding.ts';

export async function estimateCopy(spec: Spec, signal: AbortSignal): Promise<CopyEstimate> {
  const found = await survey(spec.origin, copyFilter(spec, hidingOf(spec)), signal);
  const { files, bytes } = found;
  return { files: files.length, bytes, freeBytes: freeBytesAt(spec.dataDir), largest: largestOf(found) };
}

export async function credentialsAndLinksIn(spec: Spec, signal: AbortSignal) {
  const hiding = hidingOf(spec);
  const { rules, linksOut } = await freeze(spec.origin, hiding, [spec.origin, spec.dataDir], signal);
  return { credentials: (await findCredentials(spec.origin, { rules, hiding, signal })).map(textOf), linksOut };
}
