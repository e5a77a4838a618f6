// The person's variables that commands get without being named: those that change what a test does and hold no secret.
import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { holdsSecret } from '#shared/domain/credentials';
import { entriesIn, smallText } from '../../base/files/paths.ts';
import { withoutUrlTokens } from './scrub.ts';

const anyOf = (names: string) => new RegExp(`^(${names.trim().split(/\s+/).join('|')})$`);

/** These mean the same to an image's programs. */
const PORTABLE = anyOf(`
  CI TZ USER LOGNAME COLORTERM NO_COLOR FORCE_COLOR CLICOLOR(_FORCE)? TERM_PROGRAM(_VERSION)? SOURCE_DATE_EPOCH
  NODE_(ENV|NO_WARNINGS|DISABLE_COLORS) UV_THREADPOOL_SIZE COREPACK_ENABLE_(AUTO_PIN|STRICT) DO_NOT_TRACK
  PYTHON(HASHSEED|DONTWRITEBYTECODE|UNBUFFERED|UTF8|IOENCODING|WARNINGS|DEVMODE|OPTIMIZE|SAFEPATH|NOUSERSITE)
  PYTEST_(ADDOPTS|DISABLE_PLUGIN_AUTOLOAD) DJANGO_SETTINGS_MODULE (RAILS|RACK|MIX)_ENV
  GO(FLAGS|DEBUG|EXPERIMENT|TOOLCHAIN|MAXPROCS|111MODULE|PRIVATE|NOPROXY|NOSUMDB|SUMDB|PROXY) CGO_ENABLED
  RUST_(BACKTRACE|LOG|MIN_STACK|TEST_THREADS) CARGO_(INCREMENTAL|BUILD_JOBS|NET_OFFLINE) (OMP|MKL|OPENBLAS)_NUM_THREADS
  (npm_config|NPM_CONFIG|COREPACK_NPM)_(registry|REGISTRY) PIP_(EXTRA_)?INDEX_URL UV_(DEFAULT_INDEX|(EXTRA_)?INDEX_URL)`);

/** These are about the programs, libraries and locales of this computer. */
const LOCAL = anyOf(`
  LANG LANGUAGE LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME|ADDRESS|MEASUREMENT|NAME|PAPER|TELEPHONE)
  LOCPATH LOCALE_ARCHIVE TZDIR TERMINFO(_DIRS)? SHELL NODE_(OPTIONS|PATH) VIRTUAL_ENV CONDA_(PREFIX|DEFAULT_ENV) PYTHON(PATH|HOME)
  (PYENV|RBENV|NODENV|GOENV|JENV|ASDF_[A-Z]+|MISE_[A-Z]+)_VERSION RUSTUP_TOOLCHAIN RUST(DOC)?FLAGS GO(ROOT|OS|ARCH|WORK)
  JAVA_HOME CLASSPATH (_?JAVA|JAVA_TOOL|JDK_JAVA)_OPTIONS (JAVA|MAVEN|GRADLE|SBT)_OPTS ANDROID_(HOME|SDK_ROOT) DOTNET_ROOT
  RUBY(OPT|LIB) GEM_(HOME|PATH) PERL5LIB CC CXX FC AR (CGO_)?(C|CPP|CXX|LD)FLAGS MAKEFLAGS CPATH (C|CPLUS)_INCLUDE_PATH
  (LD_|DYLD_(FALLBACK_)?)?LIBRARY_PATH PKG_CONFIG_PATH CMAKE_(PREFIX_PATH|GENERATOR) SDKROOT DEVELOPER_DIR
  MACOSX_DEPLOYMENT_TARGET OPENBLAS_CORETYPE CHROME_(BIN|PATH) PUPPETEER_EXECUTABLE_PATH`);

const PATH_LIST = /(PATH|LIB|_DIRS)$/;
const JAVA_OPTIONS = /JAVA.*_OPT|^(MAVEN|GRADLE|SBT)_OPTS$/;
/** Any other property may be a password under a name of its own. */
const JAVA_PROPERTY =
  /^-D(?!.*(proxy|pass|user\.home|tmpdir|repo\.local))(file\.|std(out|err)\.|user\.|java\.|jdk\.|sun\.|javax\.net\.ssl\.trust|org\.gradle\.(daemon|parallel|caching|workers))/i;

/** An option that is called a secret is one, however short its value. */
const SECRET_OPTION = /(pass(word|wd|phrase)?|secret|token|key|credential|auth)s?(=|(?<=--[\w-]+) +[^\s-])/i;

/** Whether commands may get it without the profile naming it. */
export const isCarried = (name: string): boolean => PORTABLE.test(name) || LOCAL.test(name);

export interface Sight {
  /** False where the programs are an image's. */
  hostPrograms: boolean;
  /** Where commands see a path of the person's, if they do. */
  seenAt(path: string): string | undefined;
}

/** A setting that leads to something hidden would break every program that reads it. */
function withPathsInside(text: string, { seenAt }: Sight): string | undefined {
  if (isAbsolute(text) && existsSync(text)) return seenAt(text);
  let isBroken = false;
  const inside = text.replace(/(?<=["'])\/[^"']+|(?<=^|[\s=,]|:(?!\/\/)|file:\/\/|-[IL])\/[^\s"':,=]+/g, (path) => {
    const seen = existsSync(path) ? seenAt(path) : path;
    isBroken ||= seen === undefined;
    return seen ?? path;
  });
  return isBroken ? undefined : inside;
}

function carriedValue(name: string, value: string, sight: Sight): string | undefined {
  if (PATH_LIST.test(name)) {
    const entries = value.split(':').flatMap((entry) => withPathsInside(entry, sight) ?? []);
    return entries.length > 0 ? entries.join(':') : undefined;
  }
  const isKept = (word: string) =>
    (!/^["']?-D/.test(word) || JAVA_PROPERTY.test(word)) && !SECRET_OPTION.test(word) && withPathsInside(word, sight);
  const words = JAVA_OPTIONS.test(name) && (value.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).filter(isKept);
  const text = withoutUrlTokens(words ? words.join(' ') : value);
  const isSecret = SECRET_OPTION.test(text) || holdsSecret(text, 'possible');
  return (value && !text) || isSecret ? undefined : withPathsInside(text, sight);
}

export function carriedVariables(env: NodeJS.ProcessEnv, sight: Sight): Record<string, string> {
  const carried = Object.entries(env).flatMap(([name, value]) => {
    const isWanted = value !== undefined && (sight.hostPrograms ? isCarried(name) : PORTABLE.test(name));
    const inside = isWanted ? carriedValue(name, value, sight) : undefined;
    return inside === undefined ? [] : [[name, inside]];
  });
  return Object.fromEntries(carried);
}

/** Test runners that wait for changes even with no terminal, unless CI is set, by package and version. */
const WATCHERS: Record<string, RegExp> = { 'react-scripts': /^/, razzle: /^/, vitest: /^\D*([0-2]|3\.0)(\.|$)/ };

/** Whether the project in one of these folders has such a runner. What is installed counts before what is asked for. */
export function watchesUnlessCi(folders: string[]): boolean {
  const field = (file: string, name: string) => RegExp(`"${name}"\\s*:\\s*"([^"]*)"`).exec(smallText(file) ?? '')?.[1];
  const inStores = folders.flatMap((folder) => entriesIn(join(folder, 'node_modules/.pnpm')).map(({ name }) => name));
  return Object.entries(WATCHERS).some(([name, versions]) => {
    const installed = [
      ...folders.flatMap((folder) => field(join(folder, 'node_modules', name, 'package.json'), 'version') ?? []),
      ...inStores.filter((entry) => entry.startsWith(`${name}@`)),
    ];
    const asked = () => folders.flatMap((folder) => field(join(folder, 'package.json'), name) ?? []);
    return (installed.length > 0 ? installed : asked()).some((version) => versions.test(version));
  });
}
