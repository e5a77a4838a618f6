// What becomes of the links that lead out of the workspace.
import { attempt } from '../../base/attempt.ts';
import { trace } from '../../base/files/paths.ts';
import type { LinkOut } from '../../workspace/copy/links-out.ts';
import type { Backend } from '../backends/types.ts';
import { hashOf } from '../history/object-store.ts';
import type { BoundarySpec } from '../types.ts';
import { type AccessSpec, allows, compileAccess, ruleFor } from './access.ts';
import { cacheRule } from './caches.ts';
import type { Access, Rule } from './types.ts';

/** Shared packages are shown as a package cache is: what a run writes there stays with the run. */
export async function sharedPackages(spec: BoundarySpec, backend: Backend, access: Access): Promise<Rule[]> {
  const rules: Rule[] = [];
  for (const { target } of spec.linksOut?.().filter(({ isPackages }) => isPackages) ?? []) {
    const { real, links } = trace(target);
    const over = ruleFor(access.rules, real);
    if (access.changeable(target) || (over?.access === 'none' && over.why !== 'home')) continue;
    access.links.push(...links);
    const cache = { name: `linked-${hashOf(real).slice(0, 8)}`, inHome: '', theirs: real, used: true };
    // Without mounts the link leads to the person's own.
    const rule = backend.mounts && (await cacheRule(cache, spec, backend, access.rules));
    if (rule || !allows(over, 'read')) rules.push(rule || { path: real, access: 'read', why: 'toolchain' });
  }
  return rules;
}

/** The links that commands cannot follow, and whether the person could let them. */
export function closedLinks(spec: AccessSpec, links: LinkOut[]): (LinkOut & { canOpen: boolean })[] {
  if (links.length === 0) return [];
  const { rules } = compileAccess(spec);
  const opening = (target: string) => compileAccess({ ...spec, profile: { ...spec.profile, read: [target] } });
  return links
    .filter(({ target, isPackages }) => !isPackages && !allows(ruleFor(rules, trace(target).real), 'read'))
    .map((link) => ({ ...link, canOpen: attempt(() => opening(link.target)) !== undefined }));
}
