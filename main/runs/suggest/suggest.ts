import { readdirSync } from 'node:fs';
import type { Suggestions } from '#shared/api/view';
import { isInside } from '#shared/domain/hosts';
import { commandsFor } from './commands.ts';
import { type ReadTop, topFilesOf } from './files.ts';

const PACKAGE_FILES = [
  ...[
    '.npmrc',
    '.yarnrc',
    '.yarnrc.yml',
    'package-lock.json',
    'pnpm-lock.yaml',
    'pnpm-workspace.yaml',
    'yarn.lock',
    'bun.lock',
  ],
  ...[
    'pip.conf',
    'requirements.txt',
    'pyproject.toml',
    'uv.lock',
    'poetry.lock',
    'Pipfile.lock',
    'Cargo.lock',
    'Gemfile.lock',
  ],
];
/** Where packages come from, and not every link that such a file holds: funding pages, home pages, notices. */
const SOURCE_URL =
  /(?:resolved|tarball|registry(?:Server)?|index-url|source|remote|(?<!")\burl)"?\s*[:= ]\s*["']?(?:\w+\+)?(https?:\/\/[^\s"',}]+)/gi;

const COMPOSE_FILES = ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml'];
const PUBLISHED_PORT = /^\s*-\s*["']?(?:[\d.]+:)?(\d{2,5}):\d{2,5}\b/gm;
const LOCAL_PORT =
  /(?:localhost|127\.0\.0\.1|\[::1\]):(\d{2,5})\b|^\s*(?:export\s+)?(?:\w+_PORT|PGPORT)\s*=\s*["']?(\d{2,5})\b/gm;
const LOCAL_URL = /\b([a-z]+)(?:\+\w+)?:\/\/(?:[^\s@/]*@)?(?:localhost|127\.0\.0\.1)(?![:\w.])/g;
const USUAL_PORTS: Record<string, number> = {
  postgres: 5432,
  postgresql: 5432,
  mysql: 3306,
  redis: 6379,
  mongodb: 27017,
  amqp: 5672,
};
const MAX_OFFERS = 20;

function sources(read: ReadTop): { url: URL; from: string }[] {
  return PACKAGE_FILES.flatMap((from) => {
    // One of each origin is enough, and a lock file names the same one thousands of times.
    const origins = new Set(
      [...(read(from) ?? '').matchAll(SOURCE_URL)].map(([, url = '']) => url.split('/', 3).join('/')),
    );
    return [...origins].filter((origin) => URL.canParse(origin)).map((origin) => ({ url: new URL(origin), from }));
  });
}

function portsIn(text: string, pattern: RegExp): number[] {
  return [...text.matchAll(pattern)].map(([, first = '', second]) => USUAL_PORTS[first] ?? Number(first || second));
}

function firstOfEach<T>(items: T[], key: (item: T) => unknown): T[] {
  return items
    .filter((item, index) => items.findIndex((other) => key(other) === key(item)) === index)
    .slice(0, MAX_OFFERS);
}

/** What the form can offer for a folder. Only names, hosts and ports leave the files that it reads. */
export function suggest(folder: string): Suggestions {
  const names = readdirSync(folder).sort();
  const read = topFilesOf(folder);
  const named = sources(read);
  const isLocal = ({ url }: { url: URL }) => isInside(url.hostname);
  const ports = (files: string[], pattern: RegExp) =>
    files.flatMap((from) => portsIn(read(from) ?? '', pattern).map((port) => ({ port, from })));
  const settings = names.filter((name) => name.startsWith('.env'));
  const services = [
    ...named.filter(isLocal).map(({ url, from }) => ({ port: Number(url.port || 80), from })),
    ...[...ports(settings, LOCAL_PORT), ...ports(settings, LOCAL_URL), ...ports(COMPOSE_FILES, PUBLISHED_PORT)],
  ].filter(({ port }) => port > 0 && port < 65536);
  const hosts = named.filter((source) => !isLocal(source)).map(({ url, from }) => ({ host: url.host, from }));

  return {
    ...commandsFor(names, read),
    hosts: firstOfEach(hosts, ({ host }) => host),
    services: firstOfEach(services, ({ port }) => port),
    isGit: names.includes('.git'),
  };
}
