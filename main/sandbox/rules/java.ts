// What Java and Maven are given of the person's settings. The executor adds the proxy to their variables.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt } from '../../base/attempt.ts';
import { entriesIn, findProgram, homeOf, pathEntries, realPath, settingsAt } from '../../base/files/paths.ts';
import { withoutUrlTokens } from './scrub.ts';

/** Relative to HOME, unless absolute. A build may fork any JDK that it finds. */
const JDK_FOLDERS = [
  '/usr/lib/jvm',
  '.sdkman/candidates/java',
  '.asdf/installs/java',
  '.local/share/mise/installs/java',
];

/** Each JDK's own network settings, with the proxy. Unlike a variable, they make no JVM print a line. */
export function javaNetworkFiles(env: NodeJS.ProcessEnv, proxyPort: number): [path: string, text: string][] {
  const programs = pathEntries(env).flatMap((entry) => realPath(findProgram('java', [entry]) ?? '') ?? []);
  const installed = JDK_FOLDERS.map((path) => (path.startsWith('/') ? path : join(homeOf(env), path))).flatMap(
    (folder) => entriesIn(folder).map(({ name }) => join(folder, name)),
  );
  const jdks = [
    ...(env.JAVA_HOME ? [env.JAVA_HOME] : []),
    ...programs.map((java) => dirname(dirname(java))),
    ...installed,
  ];
  const files = jdks.flatMap((jdk) =>
    ['conf', 'lib', 'jre/lib'].flatMap((folder) => realPath(join(jdk, folder, 'net.properties')) ?? []),
  );
  const proxy = ['http', 'https'].map((scheme) => `${scheme}.proxyHost=127.0.0.1\n${scheme}.proxyPort=${proxyPort}\n`);
  return [...new Set(files)].map((path) => [path, `${settingsAt(path)}\n${proxy.join('')}`]);
}

/** Maven reads UTF-16 too, which Windows PowerShell writes. */
function theirMavenSettings(env: NodeJS.ProcessEnv): string {
  const path = realPath(join(homeOf(env), '.m2/settings.xml'));
  const bytes = (path && settingsAt(path) && attempt(() => readFileSync(path))) || Buffer.alloc(0);
  const encoding = { 255: 'utf-16le', 254: 'utf-16be' }[bytes[0] ?? 0];
  return new TextDecoder(encoding).decode(bytes).replace(/<!--.*?-->/gs, '');
}

const REPOSITORY = '(repositories/repository|pluginRepositories/pluginRepository)';
/** The values that say where packages come from. Servers, proxies and properties stay behind. */
const CARRIED = new RegExp(
  `^settings/(offline|mirrors/mirror/(id|mirrorOf|url|blocked)|activeProfiles/activeProfile|pluginGroups/pluginGroup|` +
    `profiles/profile/(id|activation/(activeByDefault|jdk)|${REPOSITORY}/(id|url|(releases|snapshots)/(enabled|updatePolicy))))$`,
);

/** The person's mirrors and repositories. Their ids matter offline too: the cache records where each file came from. */
export function mavenSettings(env: NodeJS.ProcessEnv): string {
  const open = [{ name: '', kept: '' }];
  const parts = theirMavenSettings(env).matchAll(/<!\[CDATA\[.*?\]\]>|<(\/?)([^\s/>]+)[^>]*>|[^<]+/gs);
  for (const [part, closing, name] of parts) {
    const inner = open.at(-1);
    if (!inner || part.startsWith('<?') || (name && (part.endsWith('/>') || name.startsWith('!')))) continue;
    if (name && !closing) open.push({ name, kept: '' });
    else if (name && open.length > 1) {
      open.pop();
      const outer = open.at(-1);
      if (outer && inner.kept) outer.kept += `<${inner.name}>${inner.kept}</${inner.name}>`;
    } else if (
      CARRIED.test(
        open
          .slice(1)
          .map((element) => element.name)
          .join('/'),
      )
    ) {
      inner.kept += withoutUrlTokens(part.replace(/^<!\[CDATA\[(.*)\]\]>$/s, '$1').trim());
    }
  }
  return `${open[0]?.kept || '<settings></settings>'}\n`;
}

/** Where the person's settings have moved Maven's cache to, if they have. */
export const mavenRepository = (env: NodeJS.ProcessEnv): string | undefined =>
  /<localRepository>([^<]*)</
    .exec(theirMavenSettings(env))?.[1]
    ?.trim()
    .replace(/^\$\{(user\.home|env\.HOME)\}/, () => homeOf(env));
