import { posix } from 'node:path';
import * as z from 'zod';
import { attempt } from '../../base/attempt.ts';

const table = z.record(z.string(), z.string()).catch({});
const packageSchema = z.looseObject({
  scripts: table,
  dependencies: table,
  devDependencies: table,
  optionalDependencies: table,
  peerDependencies: table,
});

/** A package.json that cannot be parsed declares nothing. */
export const packageOf = (text: string) =>
  attempt(() => packageSchema.parse(JSON.parse(text))) ?? packageSchema.parse({});

const all = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), (match) => match[1] ?? match[0]);
const lines = (text: string) => all(text, /^.+$/gm).map((line) => line.trim());
const settings = (text: string) => lines(text).filter((line) => line && !/^(?:#|\/\/)/.test(line));

/** The sections of a TOML or INI file whose heading matches, headings included. */
const sections = (text: string, heading: RegExp) =>
  text
    .split(/^(?=\[)/m)
    .filter((section) => heading.test(section.split('\n', 1)[0] ?? ''))
    .join('');
const keys = (text: string) => all(text, /^([\w-]+)(?:\.\w+)? *=/gm);
const fields = (text: string, names: string[]) => {
  const json = packageOf(text);
  return names.filter((name) => name in json).map((name) => `${name}: ${JSON.stringify(json[name])}`);
};

/** The parts of a project file that matter here, each as a list of entries to compare. */
type Manifest = Partial<Record<'dependencies' | 'runner' | 'lint', (text: string) => string[]>>;

const pythonTools: Manifest = {
  runner: (text) => settings(sections(text, /pytest|coverage|\btox\b/)),
  lint: (text) => settings(sections(text, /ruff|flake8|pylint|mypy|pyright/)),
};

const MANIFESTS: [name: RegExp, Manifest][] = [
  [
    /^package\.json$/,
    {
      dependencies(text) {
        const json = packageOf(text);
        const wanted = {
          ...json.peerDependencies,
          ...json.optionalDependencies,
          ...json.devDependencies,
          ...json.dependencies,
        };
        // A name that now comes from a path, a URL or an alias is other code.
        return Object.entries(wanted).map(([name, from]) => (/[:/]/.test(from) ? `${name} from ${from}` : name));
      },
      runner: (text) => fields(text, ['jest', 'mocha', 'ava', 'tap', 'c8', 'nyc']),
      lint: (text) => fields(text, ['eslintConfig', 'eslintIgnore', 'xo', 'standard']),
    },
  ],
  [
    /^requirements.*\.(?:txt|in)$/,
    { dependencies: (text) => all(text, /^(?:-e +)?(\w[\w.+:/-]*(?:\S{0,200}@\S+)?)/gm) },
  ],
  [
    /^(?:pyproject\.toml|Pipfile)$/,
    {
      ...pythonTools,
      dependencies: (text) => [
        ...keys(sections(text, /poetry.*dependencies\]|^\[(?:dev-)?packages\]/)),
        ...[
          ...all(text, /^(?:dev-)?dependencies *= *\[((?:"[^"\n]*"|'[^'\n]*'|[^\]"']){0,9999})/gm),
          sections(text, /optional-dependencies|dependency-groups/),
        ].flatMap((list) => all(list, /["'](\w[\w.-]*)[^\n"']*["']/g)),
      ],
    },
  ],
  [/^setup\.cfg$/, pythonTools],
  [/^go\.mod$/, { dependencies: (text) => all(text, /^(?:require |replace |[ \t]+)(\S+)(?= v\d)|=> \S+/gm) }],
  [
    /^Cargo\.toml$/,
    {
      dependencies: (text) => [
        ...keys(sections(text, /dependencies\]|^\[patch/)),
        ...all(text, /^\[.{0,80}dependencies\.([\w-]+)\]/gm),
      ],
      runner: (text) => settings(text).filter((line) => /^(?:autotests|test|doctest|harness) *=/.test(line)),
      lint: (text) => settings(sections(text, /\blints\b/)),
    },
  ],
  [
    /^pom\.xml$/,
    {
      dependencies: (text) =>
        text
          .split('<dependency>')
          .slice(1)
          .flatMap((entry) => /<artifactId>([^<]*)/.exec(entry)?.[1] ?? []),
      runner: (text) => [
        ...all(text, /<(?:skip\w*|maven\.test\.[\w.]+|testFailureIgnore|testSourceDirectory)>[^<]*/g),
        ...text
          .split(/<\/?plugin>/)
          .filter((plugin) => /maven-(?:surefire|failsafe)-plugin/.test(plugin))
          .flatMap((plugin) => all(plugin, /<(?!version)\w+>\s*[^<\s][^<]*/g)),
      ],
    },
  ],
  [
    /^build\.gradle(?:\.kts)?$/,
    {
      dependencies: (text) => all(text, /["']([\w.-]+:[\w.-]+)[:"']/g),
      runner: (text) =>
        settings(text).filter((line) =>
          /\b(?:ignoreFailures|enabled|onlyIf|(?:ex|in)clude(?:Tests\w*|Tags)?)\b/.test(line),
        ),
    },
  ],
];

export const manifestOf = (path: string): Manifest =>
  MANIFESTS.find(([name]) => name.test(posix.basename(path)))?.[1] ?? {};
