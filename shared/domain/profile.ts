import * as z from 'zod';
import { messageOf, NightjarError } from '../base/errors.ts';
import { expandHome } from '../base/home.ts';
import { parseJsonc } from '../base/jsonc.ts';
import { faultWords } from '../base/plain-words.ts';
import { parseHostRule } from './hosts.ts';

export const externalClassSchema = z.enum(['web', 'browser', 'mcp', 'computer']);
export type ExternalClass = z.infer<typeof externalClassSchema>;

const policy = z.enum(['allow', 'ask', 'deny']).default('ask');
const names = z.array(z.string().trim().min(1)).default([]);
/** People put numbers in quotes. */
const numeric = (schema: z.ZodInt) =>
  z.preprocess((value) => (typeof value === 'string' && /^\s*\d+\s*$/.test(value) ? Number(value) : value), schema);
const limit = numeric(z.int().positive()).optional();

/** What the person allows beyond the default. A limit that is absent has its default value and is best effort. */
export const profileSchema = z.strictObject({
  read: names,
  write: names,
  hide: names,
  hosts: names,
  services: z.array(numeric(z.int().min(1).max(65535))).default([]),
  env: names,
  /** Seatbelt has no private loopback; this opens the host's. Other backends ignore it. */
  openLoopback: z.boolean().default(false),
  limits: z.strictObject({ commandSeconds: limit, memoryMb: limit, processes: limit }).default({}),
  external: z.strictObject({ web: policy, browser: policy, mcp: policy, computer: policy }).prefault({}),
});
export type Profile = z.infer<typeof profileSchema>;

export const defaultProfile = (): Profile => profileSchema.parse({});

export const backendChoiceSchema = z.enum(['auto', 'bubblewrap', 'seatbelt', 'docker']);
export type BackendChoice = z.infer<typeof backendChoiceSchema>;

export const DEFAULT_COMMAND_SECONDS = 600;
export const DEFAULT_PROCESSES = 2048;
const MAX_PROFILE_LENGTH = 256 * 1024;

/** Folders that hold other people's homes, the kernel's controls or other programs' sockets. */
const TOO_WIDE = /^(\/|[a-z]:|\/(home|Users|run|tmp|var|var\/run|private(\/tmp|\/var)?)|\/(proc|sys|dev)(\/.*)?)$/i;
const TOO_WIDE_TO_WRITE = /^(~|\/(bin|etc|lib|lib64|sbin|usr|usr\/(bin|lib|sbin)|Library|System|private\/etc))$/i;

/** Whether opening this path, in its normal form, would come to full access. */
export const isTooWide = (access: 'read' | 'write', path: string): boolean =>
  TOO_WIDE.test(path) || (access === 'write' && TOO_WIDE_TO_WRITE.test(path));

/** The normal form of a path that is absolute, starts at `~`, or is relative to the workspace. */
function parsePath(field: 'read' | 'write' | 'hide', text: string): string {
  const unquoted = expandHome(text.replace(/^(["'])(.+)\1$/, '$2'), '~');
  const slashed = /^([a-z]:|~)\\/i.test(unquoted) ? unquoted.replaceAll('\\', '/') : unquoted;
  if (/\p{Cc}/u.test(slashed)) throw new Error('A path cannot hold a control character.');
  if (slashed.includes('*')) throw new Error('Name a file or a folder, with no wildcard.');
  if (/^(~[^/]|\$)/.test(slashed)) throw new Error('Only ~ is expanded, to your own home folder.');

  const start = /^(\/|~|[a-z]:(?=\/))/i.exec(slashed)?.[0] ?? '';
  const parts: string[] = [];
  for (const part of slashed.slice(start.length).split('/')) {
    if (part === '..' && (start === '/' || (parts.length > 0 && parts.at(-1) !== '..'))) parts.pop();
    else if (part !== '' && part !== '.') parts.push(part);
  }
  // Without its dot, a workspace file named `~` would become the home folder.
  const lead = start || (/^[~$"']|^[a-z]:/i.test(parts[0] ?? '') ? '.' : '');
  const path = start === '/' ? `/${parts.join('/')}` : [lead, ...parts].filter(Boolean).join('/') || '.';
  if (path !== path.trim()) throw new Error('A path cannot begin or end with a space.');
  if (field === 'hide' && path === '.') throw new Error('The workspace itself cannot be hidden.');
  if (field !== 'hide' && (isTooWide(field, path) || /^~(\/\.\.)+$/.test(path))) {
    throw new Error(`${path} is too wide to ${field}: there is no full access. Name a folder inside it.`);
  }
  return path;
}

function parseVariable(name: string): string {
  if (!/^[A-Za-z_]\w*$/.test(name)) throw new Error('Give only the name of a variable. Its value is your own.');
  if (isAppVariable(name)) throw new Error(`${name} is Nightjar's own, and never reaches a command.`);
  return name;
}

/** Variables of the app's own process, and the model's key. */
export const isAppVariable = (name: string): boolean => /^(ELECTRON_|NIGHTJAR_|OPENAI_API_KEY$)/i.test(name);

const badProfile = (field: string, why: string) =>
  new NightjarError('bad-input', `The profile${field && `'s "${field}"`} is not usable. ${why}`);

/** Reads a profile file, which is laid over the default. Throws `bad-input`, naming the field. */
export function parseProfile(text: string): Profile {
  if (text.length > MAX_PROFILE_LENGTH) throw badProfile('', 'It is over 256 KB.');
  let value: unknown;
  try {
    value = parseJsonc(text);
  } catch (error) {
    throw badProfile('', `It is not JSON: ${messageOf(error)}.`);
  }
  const { data: profile, error } = profileSchema.safeParse(value, { error: (issue) => `It ${faultWords(issue)}` });
  if (!profile) throw badProfile(error.issues[0]?.path.join('.') ?? '', `${error.issues[0]?.message}.`);

  const each = (field: 'read' | 'write' | 'hide' | 'hosts' | 'env', parse: (entry: string) => string) => {
    const entries = profile[field].map((entry, index) => {
      try {
        return parse(entry);
      } catch (cause) {
        throw badProfile(`${field}.${index}`, messageOf(cause));
      }
    });
    profile[field] = [...new Set(entries)];
  };
  for (const field of ['read', 'write', 'hide'] as const) each(field, (path) => parsePath(field, path));
  each('hosts', parseHostRule);
  each('env', parseVariable);
  return { ...profile, services: [...new Set(profile.services)] };
}

const EXTERNAL_WORDS = { web: 'web pages', browser: 'the browser', mcp: 'MCP tools', computer: 'computer use' };

/** What the profile allows, in short lines for the person and for the worker. */
export function describeProfile(profile: Profile): string[] {
  const { read, write, hide, hosts, services, env, limits, external } = profile;
  const line = (label: string, items: (string | number)[]) => items.length > 0 && `${label}: ${items.join(', ')}.`;
  const classes = (chosen: string) =>
    externalClassSchema.options.filter((name) => external[name] === chosen).map((name) => EXTERNAL_WORDS[name]);
  const memory = limits.memoryMb ? `${limits.memoryMb} MiB of memory` : 'three quarters of the memory';
  return [
    line('Can write', [
      'the workspace (except .codex and .agents; its .git is a disposable copy)',
      'a private HOME and $TMPDIR',
    ]),
    line('Can also write', write),
    line('Can read', ['system folders', 'toolchains', ...read]),
    line('Hidden', [
      'everything else',
      'credential stores',
      '.env and other credential files not named above',
      ...hide,
    ]),
    line('Network, through a proxy', hosts) || 'No network.',
    line("Services on this computer's localhost, by port", services),
    profile.openLoopback && "On macOS, this computer's localhost is open, except the ports that are already in use.",
    line('Variables passed in', env),
    line('Limits', [
      `${limits.commandSeconds ?? DEFAULT_COMMAND_SECONDS} s a command`,
      memory,
      `${limits.processes ?? DEFAULT_PROCESSES} processes`,
    ]),
    line('Allowed outside the sandbox', classes('allow')),
    line('Asks first, except for its own servers on localhost', classes('ask')),
    line('Denied', classes('deny')),
  ].filter((text) => text !== false);
}

/** Top-level names that the worker cannot write unless the person says so. */
export const PROTECTED_NAMES = ['.git', '.codex', '.agents'];
