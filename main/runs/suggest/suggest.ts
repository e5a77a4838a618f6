import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Suggestions } from '#shared/api/view';
import type { Folders } from '#shared/domain/folder';
import { isInside } from '#shared/domain/hosts';
import { commandsFor, type Level } from './commands.ts';
import { topFilesOf } from './files.ts';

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

function sources({ read, up }: Level): { url: URL; from: string }[] {
  return PACKAGE_FILES.flatMap((from) => {
    // One of each origin is enough, and a lock file names the same one thousands of times.
    const origins = new Set(
      [...(read(from) ?? '').matchAll(SOURCE_URL)].map(([, url = '']) => url.split('/', 3).join('/')),
    );
    return [...origins]
      .filter((origin) => URL.canParse(origin))
      .map((origin) => ({ url: new URL(origin), from: up + from }));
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

function levelsOf({ origin, folder }: Folders): [Level, ...Level[]] {
  const parts = folder?.split('/') ?? [];
  const level = (depth: number): Level => {
    const path = join(origin, ...parts.slice(0, depth));
    const up = '../'.repeat(parts.length - depth);
    return { names: readdirSync(path).sort(), read: topFilesOf(path), up, down: parts.slice(depth).join('/') };
  };
  return [level(parts.length), ...parts.map((_, depth) => level(depth)).reverse()];
}

/**
 * What the form can offer for a folder. Only names, hosts and ports leave the files that it reads.
 * `isForeign` says that commands run on Linux, and what is installed in the folder was built for another system.
 */
export function suggest(folders: Folders, isForeign = false): Suggestions {
  const levels = levelsOf(folders);
  const named = levels.flatMap(sources);
  const isLocal = ({ url }: { url: URL }) => isInside(url.hostname);
  const ports = (isWanted: (name: string) => boolean, pattern: RegExp) =>
    levels.flatMap(({ names, read, up }) =>
      names
        .filter(isWanted)
        .flatMap((name) => portsIn(read(name) ?? '', pattern).map((port) => ({ port, from: up + name }))),
    );
  const settings = (name: string) => name.startsWith('.env');
  const services = [
    ...named.filter(isLocal).map(({ url, from }) => ({ port: Number(url.port || 80), from })),
    ...[
      ...ports(settings, LOCAL_PORT),
      ...ports(settings, LOCAL_URL),
      ...ports((name) => COMPOSE_FILES.includes(name), PUBLISHED_PORT),
    ],
  ].filter(({ port }) => port > 0 && port < 65536);
  const hosts = named.filter((source) => !isLocal(source)).map(({ url, from }) => ({ host: url.host, from }));

  return {
    ...commandsFor(levels, isForeign),
    hosts: firstOfEach(hosts, ({ host }) => host),
    services: firstOfEach(services, ({ port }) => port),
    isGit: levels.some(({ names }) => names.includes('.git')),
  };
}

/** The setup that the form would suggest if nothing were installed, also without a lock file. */
export function installCommand(folders: Folders, isForeign = false): string | undefined {
  const levels = levelsOf(folders);
  if (!isForeign) for (const level of levels) level.names = level.names.filter((name) => name !== 'node_modules');
  const hasManifest = levels.some(({ names }) => names.includes('package.json'));
  return commandsFor(levels, isForeign).setup ?? (hasManifest ? 'npm install' : undefined);
}
