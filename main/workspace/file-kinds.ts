export type Language = 'js' | 'python' | 'go' | 'rust' | 'java';

const EXTENSIONS: [Language, RegExp][] = [
  ['js', /\.(?:[cm]?[jt]sx?|vue|svelte)$/],
  ['python', /\.pyi?$/],
  ['go', /\.go$/],
  ['rust', /\.rs$/],
  ['java', /\.(?:java|kt)$/],
];
export const languageOf = (path: string): Language | undefined => EXTENSIONS.find(([, ends]) => ends.test(path))?.[0];

/** Matches a path that ends in one of these patterns, from the start of a name. */
function named(...patterns: RegExp[]): (path: string) => boolean {
  const any = new RegExp(`(?:^|/)(?:${patterns.map((pattern) => pattern.source).join('|')})$`, 's');
  return (path) => any.test(path);
}

/** A name by which a runner finds a test. */
export const hasTestName = named(
  /(?:[^/]*[._-])?(?:test|spec|cy)s?\.[cm]?[jt]sx?|test[_-][^/]*\.[cm]?[jt]sx?/,
  /test[^/]*\.py|[^/]*_test\.(?:py|go)|tests?\.rs/,
  /(?:Test[A-Z][^/]*|[^/]*(?:Tests?|TestCase|IT))\.(?:java|kt)/,
);
const inTestFolder = named(
  /(?:tests?|specs?|e2e|testdata|__(?:tests|mocks|snapshots|fixtures)__)\/.*/,
  /[^/]*\.(?:snap|golden)|(?:[^/]*[._-])?(?:(?:test)?cases|fixtures?|expected)\.(?:json|ya?ml|csv|tsv|txt)/,
);
export const isTest = (path: string): boolean =>
  hasTestName(path) || (inTestFolder(path) && !/(?:\.md|\.pyc|\.gitkeep)$/.test(path));

export const isRunnerConfig = named(
  /(?:jest|vitest|playwright|cypress|ava|karma|wdio)\.(?:config|conf|setup|workspace)\.\w+|setupTests\.\w+/,
  /\.(?:mocharc|nycrc|c8rc|taprc|npmrc|yarnrc)(?:\.\w+)?|mocha\.opts|jasmine\.json|bunfig\.toml/,
  /\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|\.coveragerc/,
  // Python imports these by itself, or in place of the runner.
  /(?:site|user)customize\.py|(?:pytest|unittest)(?:\/__main__)?\.py/,
  /\.cargo\/config(?:\.toml)?|nextest\.toml/,
  /junit-platform\.properties|testng\.xml|\.mvn\/(?:maven|jvm)\.config/,
);

export const isLintConfig = named(
  /\.eslint(?:rc(?:\.\w+)?|ignore)|eslint\.config\.\w+|biome\.jsonc?|\.oxlintrc\.json|[jt]sconfig(?:\.[\w-]+)?\.json/,
  /\.flake8|\.?pylintrc|\.?ruff\.toml|\.?mypy\.ini|pyrightconfig\.json/,
  /\.golangci\.\w+|staticcheck\.conf|\.?clippy\.toml|(?:checkstyle|spotbugs|pmd)[\w-]*\.xml/,
);

export const isCi = named(
  /(?:\.github\/(?:workflows|actions)|\.circleci|\.buildkite|\.woodpecker|\.ci)\/.*/,
  /(?:\.gitlab-ci|\.travis|\.drone|\.?appveyor|azure-pipelines|bitbucket-pipelines)\.ya?ml|Jenkinsfile/,
);

/** Written by a tool, so nobody reads it line by line. */
export const isGenerated = named(
  /(?:node_modules|site-packages|vendor|dist|coverage|__pycache__)\/.*/,
  /[^/]*(?:\.lock|-lock\.(?:json|yaml)|\.min\.(?:js|css)|\.map)|npm-shrinkwrap\.json|go\.sum/,
);

export const isInstalled = named(/(?:node_modules|site-packages)\/.*/);
