import { readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, parse, resolve, sep } from 'node:path';
import { NightjarError } from '#shared/base/errors';
import { expandHome } from '#shared/base/home';
import type { Needs } from '#shared/domain/boundary';
import { isCredentialPath } from '#shared/domain/credentials';
import { chosenFolder } from '#shared/domain/folder';
import { hostAllowed, isAddress, isInside, splitHostPort } from '#shared/domain/hosts';
import { homeOf, isWithin, lstat, rebase } from '../base/files/paths.ts';
import { reachOf } from '../base/network/addresses.ts';
import { profileAllows } from '../sandbox/rules/access.ts';
import { type Access, type Context, hostDenial, pathDenier } from './hard-deny.ts';

type Narrowed =
  | { kind: 'within-profile' }
  | { kind: 'hard-deny'; reason: string }
  | { kind: 'invalid'; reason: string }
  | { kind: 'ask'; needs: Needs; personOnly: boolean };

/** A person must be able to read the whole request. */
const MAX_NEEDS = 32;
const MAX_PATH_LENGTH = 1024;
const MAX_LINKS = 40;

class Denied extends Error {}

const invalid = (message: string) => new NightjarError('bad-input', message);
const sorted = (items: string[]) => [...new Set(items)].sort();
const partsOf = (path: string) => path.slice(parse(path).root.length).split(sep === '/' ? '/' : /[\\/]/);

/** Absolute, but with its `..` kept: after a symlink, `..` leads elsewhere than it reads. */
function absolute(text: string, { env, workspace }: Context): string {
  const path = expandHome(text, homeOf(env));
  return isAbsolute(path) ? path : chosenFolder(workspace) + sep + path;
}

/** Where a command would end up by this path, though links dangle or the end does not exist. It opens nothing. */
function destination(path: string, { origin, root }: Context['workspace']): string {
  const ahead = partsOf(path);
  let current = resolve(parse(path).root);
  let links = 0;
  for (let part = ahead.shift(); part !== undefined; part = ahead.shift()) {
    current = rebase(join(current, part), root, origin);
    // Hidden files are left out of the private copy, and a grant takes them from the person's folder.
    const place = [rebase(current, origin, root), current].find(lstat);
    if (!place || !lstat(place)?.isSymbolicLink()) continue;
    if (++links > MAX_LINKS) throw invalid(`${path} leads through a loop of symlinks.`);
    const target = readlinkSync(place);
    ahead.unshift(...partsOf(target));
    current = isAbsolute(target) ? resolve(parse(target).root) : dirname(current);
  }
  return current;
}

function extraPaths(access: Access, texts: string[], context: Context): string[] {
  if (texts.length === 0) return [];
  const { origin, root } = context.workspace;
  const denial = pathDenier(context);
  const paths = texts.flatMap((text) => {
    if (text.length > MAX_PATH_LENGTH) throw invalid(`A path may have at most ${MAX_PATH_LENGTH} characters.`);
    if (!text.trim() || /\p{Cc}|\*|^~[^\\/]/u.test(text)) {
      throw invalid(`${JSON.stringify(text)} is not an exact path. Name one file or folder, with no pattern.`);
    }
    const spelled = absolute(text, context);
    const path = destination(spelled, context.workspace);
    if (profileAllows(context, access, path)) return [];
    const plain = rebase(resolve(spelled), root, origin);
    const reason = denial(access, path) ?? (plain === path ? undefined : denial(access, plain));
    if (reason) throw new Denied(reason);
    return [path];
  });
  return sorted(paths).filter((path) => !paths.some((other) => other !== path && isWithin(path, other)));
}

function extraHosts(texts: string[], { profile }: Context): string[] {
  const hosts = texts.flatMap((text) => {
    const reason = hostDenial(text);
    if (reason) throw new Denied(reason);
    const { host, port } = splitHostPort(text);
    const hostPort = `${host === 'localhost' ? '127.0.0.1' : host}:${port}`;
    return hostAllowed(profile.hosts, hostPort) || (isInside(host) && profile.services.includes(port))
      ? []
      : [hostPort];
  });
  return sorted(hosts);
}

function isPrivate(hostPort: string): boolean {
  const { host } = splitHostPort(hostPort);
  return isAddress(host) && reachOf(host) !== 'public';
}

/** A credential file, or a path that the person hid: only they can take that back. */
function isHidden(path: string, context: Context): boolean {
  const { profile, workspace, env } = context;
  const hidden = profile.hide.map((text) =>
    destination(resolve(workspace.origin, expandHome(text, homeOf(env))), workspace),
  );
  const isCredential = isCredentialPath(path.replaceAll(sep, '/')) || context.secrets?.().includes(path);
  return isCredential || hidden.some((one) => isWithin(path, one) || isWithin(one, path));
}

/** The smallest exact capability that `needs` adds to the profile, or why there is nothing to ask. */
export function narrowNeeds(needs: Needs, context: Context): Narrowed {
  try {
    if (Object.values(needs).flat().length > MAX_NEEDS) {
      throw invalid(`One request may name at most ${MAX_NEEDS} hosts and paths.`);
    }
    const hosts = extraHosts(needs.hosts ?? [], context);
    const write = extraPaths('write', needs.write ?? [], context);
    const read = extraPaths('read', needs.read ?? [], context).filter(
      (path) => !write.some((one) => isWithin(path, one)),
    );
    const extra = Object.entries({ hosts, read, write }).filter(([, items]) => items.length > 0);
    if (extra.length === 0) return { kind: 'within-profile' };
    const personOnly = hosts.some(isPrivate) || [...read, ...write].some((path) => isHidden(path, context));
    return { kind: 'ask', needs: Object.fromEntries(extra), personOnly };
  } catch (error) {
    if (error instanceof Denied) return { kind: 'hard-deny', reason: `${error.message}, so nobody can grant it.` };
    if (error instanceof NightjarError) return { kind: 'invalid', reason: error.message };
    throw error;
  }
}
