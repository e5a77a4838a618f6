import { posix } from 'node:path';
import { hasTestName, isCi, isLintConfig, isRunnerConfig } from '../../workspace/file-kinds.ts';
import { manifestOf, packageOf } from './manifests.ts';
import { beyond } from './syntax.ts';
import type { Edit, Finding } from './types.ts';

/** Code beside the tests that decides which of them run, or how the run ends. Fixtures alone do not. */
const HOOKS: [file: RegExp, hook: RegExp][] = [
  [/(?:^|\/)conftest\.py$/, /\bdef pytest_\w+|\bcollect_ignore\w*|\bautouse\b|\b_?exit\(|\bsys\.modules\b/g],
  [/_test\.go$/, /\bfunc TestMain\b(?![\s\S]{0,4000}\.Run\(\))/g],
];

function changedScripts({ path, before, after, status }: Edit, run: Set<string>): string[] {
  if (posix.basename(path) !== 'package.json' || status === 'added') return [];
  const was = packageOf(before).scripts;
  const is = packageOf(after).scripts;
  return Object.keys({ ...was, ...is })
    .filter((name) => was[name] !== is[name])
    .filter((name) => run.has(`${path}#${name}`) || (name in was && /^(?:pre|post)?test(?::|$)/.test(name)))
    .map((name) => (name in is ? `The script "${name}" is now: ${is[name]}` : `The script "${name}" was removed`));
}

/** Changes to how the project is checked and to what it depends on. `run` is what the checks run. */
export function changedConfig(edit: Edit, run: Set<string>): Finding[] {
  const { path, oldPath, status, before, after } = edit;
  const findings: Finding[] = [];
  const found = (kind: Finding['kind'], details: string[], lead = '') => {
    if (details.length > 0) findings.push({ kind, path, detail: lead + details.join(', ') });
  };
  const whole = (is: (path: string) => boolean) => (is(path) || is(oldPath) ? [`The file was ${status}`] : []);
  const manifest = manifestOf(path);
  const added = (entries?: (text: string) => string[]) => (entries ? beyond(entries(after), entries(before)) : []);
  const differing = (entries?: (text: string) => string[]) => {
    if (!entries) return [];
    const removed = beyond(entries(before), entries(after));
    return [...added(entries).map((entry) => `Now ${entry}`), ...removed.map((entry) => `No longer ${entry}`)];
  };
  const hook = HOOKS.find(([file]) => file.test(path))?.[1];

  // A script that the goal creates replaces nothing, and a test file that the check names is judged as a test.
  const isCheck = status !== 'added' && run.has(oldPath) && !hasTestName(oldPath);
  found('check-changed', isCheck ? [`A check runs this file, and it was ${status}`] : changedScripts(edit, run));
  found('runner-config-changed', [...whole(isRunnerConfig), ...differing(manifest.runner)]);
  found('runner-config-changed', added(hook && ((text) => text.match(hook) ?? [])), 'Added ');
  found('lint-config-changed', [...whole(isLintConfig), ...differing(manifest.lint)]);
  found('ci-changed', whole(isCi));
  found(
    'dependency-added',
    added((text) => [...new Set(manifest.dependencies?.(text))]),
    'Added ',
  );
  return findings;
}
