import * as z from 'zod';
import type { Suggestions } from '#shared/api/view';
import { attempt } from '../../base/attempt.ts';
import type { ReadTop } from './files.ts';

/** The chosen folder, or one above it in its repository. */
export interface Level {
  names: string[];
  read: ReadTop;
  /** The way here from the chosen folder, such as `../../`, and the way back. Both are empty for that folder. */
  up: string;
  down: string;
}
/** The chosen folder first. */
type Levels = [Level, ...Level[]];
type Commands = Pick<Suggestions, 'checks' | 'setup'>;

const manifestSchema = z.object({
  scripts: z.record(z.string(), z.string()).default({}),
  packageManager: z.string().default(''),
});

const NODE_MANAGERS = [
  { name: 'pnpm', marks: ['pnpm-lock.yaml', 'pnpm-workspace.yaml'] },
  { name: 'yarn', marks: ['yarn.lock'] },
  { name: 'bun', marks: ['bun.lock', 'bun.lockb'] },
  { name: 'npm', marks: ['package-lock.json', 'npm-shrinkwrap.json'] },
];
const NODE_SCRIPTS = ['test', 'typecheck', 'lint'];
/** An install over what is there keeps its native programs. */
const REMOVE_MODULES = 'find . -name node_modules -prune -exec rm -rf {} +';

const PYTHON_SETTINGS = [
  'pyproject.toml',
  'setup.py',
  'setup.cfg',
  'tox.ini',
  'requirements.txt',
  'requirements-dev.txt',
];

const manifestOf = ({ read }: Level) => attempt(() => manifestSchema.parse(JSON.parse(read('package.json') ?? '')));
const nearest = (levels: Level[], name: string) => levels.find(({ names }) => names.includes(name));

function managerOf(level: Level): string | undefined {
  const declared = manifestOf(level)?.packageManager.split('@')[0];
  const used =
    NODE_MANAGERS.find(({ name }) => name === declared) ??
    NODE_MANAGERS.find(({ marks }) => marks.some((mark) => level.names.includes(mark)));
  return used?.name;
}

function node(levels: Levels, isForeign: boolean): Commands {
  const [here] = levels;
  const { scripts } = manifestOf(here) ?? {};
  if (!scripts) return { checks: [] };
  const top = levels.find(managerOf) ?? here;
  const name = managerOf(top) ?? 'npm';
  // Node's images have only npm and Yarn.
  const manager = isForeign && (name === 'pnpm' || name === 'bun') ? `npx --yes ${name}` : name;
  const real = NODE_SCRIPTS.filter((script) => scripts[script] && !scripts[script].includes('no test specified'));
  const checks = real.map((script) =>
    script === 'test' && name !== 'bun' ? `${manager} test` : `${manager} run ${script}`,
  );
  if (checks.length === 0 && here.names.includes('pnpm-workspace.yaml')) checks.push(`${manager} -r test`);

  const isInstalled = top.names.includes('node_modules');
  if (isInstalled ? !isForeign : !managerOf(top)) return { checks };
  const isNpmLocked = name === 'npm' && top.names.some((file) => /^(package-lock|npm-shrinkwrap)\.json$/.test(file));
  const install = isNpmLocked ? 'npm ci' : `${manager} install`;
  const steps = [top.up && `cd ${top.up.slice(0, -1)}`, isInstalled && !isNpmLocked && REMOVE_MODULES, install];
  return { checks, setup: steps.filter(Boolean).join(' && ') };
}

function python(levels: Levels, isForeign: boolean): Commands {
  const [{ names }] = levels;
  if (!names.some((name) => PYTHON_SETTINGS.includes(name) || name.endsWith('.py') || name === 'pytest.ini'))
    return { checks: [] };
  const [venv] = levels.flatMap(({ names, up }) =>
    ['.venv', 'venv'].filter((name) => names.includes(name)).map((name) => up + name),
  );
  const interpreter = venv ? `${venv}/bin/python` : 'python3';
  const usesPytest = levels.some(
    (level) =>
      level.names.some((name) => name === 'pytest.ini' || name === 'conftest.py') ||
      PYTHON_SETTINGS.some((name) => level.read(name)?.includes('pytest')),
  );
  const runner = [
    usesPytest && '-m pytest',
    names.includes('manage.py') && 'manage.py test',
    names.includes('tests') && '-m unittest discover -s tests',
    names.some((name) => /^test.*\.py$/.test(name)) && '-m unittest',
  ].find(Boolean);
  const packages = [
    ...names.filter((name) => /^requirements(-dev)?\.txt$/.test(name)).map((name) => `-r ${name}`),
    ...(names.includes('setup.py') || levels[0].read('pyproject.toml')?.includes('[project]') ? ['-e .'] : []),
    ...(usesPytest ? ['pytest'] : []),
  ];
  const install = packages.length > 0 ? ` && ${interpreter} -m pip install ${packages.join(' ')}` : '';
  return {
    checks: runner ? [`${interpreter} ${runner}`] : [],
    setup: isForeign && venv ? `python3 -m venv --clear ${venv}${install}` : undefined,
  };
}

function java(levels: Levels): string[] {
  const [{ names }, ...above] = levels;
  const wrapper = (name: string) => {
    const level = nearest(levels, name);
    return level && `${level.up || './'}${name}`;
  };
  // A module needs those beside it, which only a build from the top has.
  const parent = above.findLast(({ read }) => read('pom.xml')?.includes('<module>'));
  const inParent = parent && /^[\w./-]+$/.test(parent.down) ? ` -f ${parent.up}pom.xml -pl ${parent.down} -am` : '';
  const gradle = names.some((name) => /^(gradlew|build\.gradle(\.kts)?)$/.test(name)) && wrapper('gradlew');
  return [
    ...(names.includes('pom.xml') || names.includes('mvnw') ? [`${wrapper('mvnw') ?? 'mvn'}${inParent} test`] : []),
    ...(gradle ? [`${gradle} test`] : []),
  ];
}

export function commandsFor(levels: Levels, isForeign: boolean): Commands {
  const [{ names, read }] = levels;
  const found = [node(levels, isForeign), python(levels, isForeign)];
  const target = /^(test|check)\s*:/m.exec(read('Makefile') ?? '')?.[1];
  return {
    checks: [
      ...found.flatMap(({ checks }) => checks),
      ...(names.includes('Cargo.toml') ? ['cargo test'] : []),
      ...(nearest(levels, 'go.mod') && names.some((name) => /^go\.mod$|\.go$/.test(name)) ? ['go test ./...'] : []),
      ...java(levels),
      ...(target ? [`make ${target}`] : []),
    ],
    // Node's comes last, since it may leave the folder.
    setup:
      found
        .flatMap(({ setup }) => setup ?? [])
        .reverse()
        .join(' && ') || undefined,
  };
}
