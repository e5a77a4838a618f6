import * as z from 'zod';
import type { Suggestions } from '#shared/api/view';
import { attempt } from '../../base/attempt.ts';
import type { ReadTop } from './files.ts';

const manifestSchema = z.object({
  scripts: z.record(z.string(), z.string()).default({}),
  packageManager: z.string().default(''),
});

const NODE_MANAGERS = [
  { name: 'pnpm', marks: ['pnpm-lock.yaml', 'pnpm-workspace.yaml'] },
  { name: 'yarn', marks: ['yarn.lock'] },
  { name: 'bun', marks: ['bun.lock', 'bun.lockb'] },
];
const NODE_SCRIPTS = ['test', 'typecheck', 'lint'];

const BUILD_TOOLS = [
  { mark: 'Cargo.toml', check: 'cargo test' },
  { mark: 'go.mod', check: 'go test ./...' },
  { mark: 'mvnw', check: './mvnw test', insteadOf: 'pom.xml' },
  { mark: 'pom.xml', check: 'mvn test' },
  { mark: 'gradlew', check: './gradlew test' },
];

type Commands = Pick<Suggestions, 'checks' | 'setup'>;

function node(names: string[], read: ReadTop): Commands {
  const manifest = attempt(() => manifestSchema.parse(JSON.parse(read('package.json') ?? '')));
  if (!manifest) return { checks: [] };
  const { scripts, packageManager } = manifest;
  const used = NODE_MANAGERS.find(
    ({ name, marks }) => packageManager.startsWith(name) || marks.some((mark) => names.includes(mark)),
  );
  const manager = used?.name ?? 'npm';
  const real = NODE_SCRIPTS.filter((name) => scripts[name] && !scripts[name].includes('no test specified'));
  const checks = real.map((name) =>
    name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`,
  );
  if (checks.length === 0 && names.includes('pnpm-workspace.yaml')) checks.push('pnpm -r test');
  const locked = used !== undefined || names.includes('package-lock.json');
  return {
    checks,
    setup: locked && !names.includes('node_modules') ? `${manager} ${used ? 'install' : 'ci'}` : undefined,
  };
}

function python(names: string[], read: ReadTop): string[] {
  const settings = ['pyproject.toml', 'setup.py', 'setup.cfg', 'tox.ini', 'requirements.txt', 'requirements-dev.txt'];
  if (!names.some((name) => settings.includes(name) || name.endsWith('.py') || name === 'pytest.ini')) return [];
  const venv = ['.venv', 'venv'].find((name) => names.includes(name));
  const interpreter = venv ? `${venv}/bin/python` : 'python3';
  if (
    names.includes('pytest.ini') ||
    names.includes('conftest.py') ||
    settings.some((name) => read(name)?.includes('pytest'))
  ) {
    return [`${interpreter} -m pytest`];
  }
  if (names.includes('manage.py')) return [`${interpreter} manage.py test`];
  if (names.includes('tests')) return [`${interpreter} -m unittest discover -s tests`];
  return names.some((name) => /^test.*\.py$/.test(name)) ? [`${interpreter} -m unittest`] : [];
}

export function commandsFor(names: string[], read: ReadTop): Commands {
  const { checks, setup } = node(names, read);
  const tools = BUILD_TOOLS.filter(({ mark }) => names.includes(mark));
  const built = tools
    .filter(({ mark }) => !tools.some(({ insteadOf }) => insteadOf === mark))
    .map(({ check }) => check);
  const target = /^(test|check)\s*:/m.exec(read('Makefile') ?? '')?.[1];
  return { checks: [...checks, ...python(names, read), ...built, ...(target ? [`make ${target}`] : [])], setup };
}
