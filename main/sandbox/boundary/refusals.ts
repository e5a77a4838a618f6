import { dirname, resolve } from 'node:path';
import { expandHome } from '#shared/base/home';
import type { Refusal } from '#shared/domain/boundary';
import type { LocalCall } from '#shared/domain/tools';
import { fromGuest, lstat, rebase } from '../../base/files/paths.ts';
import type { ExecutorResult } from '../channel/protocol.ts';
import { allows, isHiddenSecret, ruleFor } from '../rules/access.ts';
import type { CompiledProfile, Rule } from '../rules/types.ts';
import type { BoundarySpec } from '../types.ts';

const REASONS: Partial<Record<Rule['why'], string>> = {
  protected: 'It is protected.',
  credentials: 'It holds credentials.',
  data: "It is Nightjar's own data.",
  secret: 'It is hidden.',
  history: 'It is protected.',
};

/** A file tool's failure is a refusal only if the rules say so. */
export function refusalOf(
  spec: BoundarySpec,
  compiled: CompiledProfile,
  unreached: ExecutorResult['unreached'],
): Refusal[] {
  if (!unreached) return [];
  const { workspace } = spec;
  const { access } = unreached;
  const path = fromGuest(unreached.path);
  const rule = ruleFor(compiled.rules, path);
  const target = rebase(path, compiled.top, workspace.origin);
  const leftOut = !lstat(rebase(path, compiled.top, workspace.root)) && isHiddenSecret(spec, rule, target);
  const inHostsTmp = rule?.path === '/tmp' && lstat(path);
  if (allows(rule, access) && !leftOut && !inHostsTmp) return [];
  const reason =
    REASONS[leftOut ? 'secret' : (rule?.why ?? 'home')] ?? `The profile does not let commands ${access} it.`;
  return [{ kind: access, target, reason }];
}

/** The write tool makes missing folders, so a write to a folder in the host's /tmp would land in the private one. */
export function strayWrite(compiled: CompiledProfile, call: LocalCall): Refusal | undefined {
  if (call.tool !== 'write') return undefined;
  const target = resolve(compiled.workdir, call.path);
  const { path, source = '' } = ruleFor(compiled.rules, target) ?? {};
  const folder = dirname(target);
  if (path !== '/tmp' || !lstat(folder) || lstat(rebase(folder, path, source))) return undefined;
  return { kind: 'write', target, reason: 'The profile does not let commands write it.' };
}

/** So that a write to HOME or /tmp is not taken for one that reached the person's. */
export function privateNote(compiled: CompiledProfile, call: LocalCall): string {
  if (call.tool !== 'write') return '';
  const path = resolve(compiled.workdir, call.path);
  const isPrivate = expandHome(call.path, '') !== call.path || ruleFor(compiled.rules, path)?.why === 'private';
  return isPrivate ? ' That folder is private to this run: the person does not see it.' : '';
}
