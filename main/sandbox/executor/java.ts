// Java ignores the proxy variables, so Maven, Gradle and the JVM are each told in their own way.
import { readFileSync, writeFileSync } from 'node:fs';
import { attempt } from '../../base/attempt.ts';

/** Without these, Maven 3.9 and 4 ignore the properties. They matter when a project brings its own settings. */
const FOR_MAVEN = '-Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true';
/** Gradle's wrapper gives the password through the JVM, which by default withholds it from a tunnel. */
const FOR_WRAPPERS = '-Djdk.http.auth.tunneling.disabledSchemes=';

const SCHEMES = ['http', 'https'];

const properties = (values: Record<string, string>) =>
  SCHEMES.flatMap((scheme) => Object.entries(values).map(([name, value]) => `-D${scheme}.${name}=${value}`)).join(' ');

/** Maven takes a proxy's password only from its settings. The port and the password are new in each boundary. */
function tellMaven(home: string, { hostname, port, username, password }: URL): void {
  const file = `${home}/.m2/settings.xml`;
  const proxies = SCHEMES.map(
    (scheme) =>
      `<proxy><id>nightjar-${scheme}</id><protocol>${scheme}</protocol><host>${hostname}</host><port>${port}</port>` +
      `<username>${username}</username><password>${password}</password></proxy>`,
  );
  const text = readFileSync(file, 'utf8').replace(/<proxies>.*?<\/proxies>/s, '');
  writeFileSync(file, text.replace('</settings>', `<proxies>${proxies.join('')}</proxies></settings>`));
}

/** Every JVM announces JAVA_TOOL_OPTIONS on its standard error, so that is only added to if it is set already. */
export function javaProxyVariables(env: Record<string, string>, proxy: URL): Record<string, string> {
  const address = properties({ proxyHost: proxy.hostname, proxyPort: proxy.port });
  const login = proxy.password && `${properties({ proxyUser: proxy.username, proxyPassword: proxy.password })} `;
  if (login) attempt(() => tellMaven(env.HOME ?? '', proxy));
  const added = (name: string, options: string) => ({ [name]: `${env[name] ?? ''} ${options}`.trim() });
  const forBuilds = `${login && `${login}${FOR_WRAPPERS} `}${address}`;
  return {
    ...added('MAVEN_OPTS', `${forBuilds} ${FOR_MAVEN}`),
    ...added('GRADLE_OPTS', forBuilds),
    ...(env.JAVA_TOOL_OPTIONS && added('JAVA_TOOL_OPTIONS', address)),
  };
}
