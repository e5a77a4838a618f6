// The system's files as a boundary with mounts shows them: what names mean, who the user is, and Java's proxy.
import { writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { settingsAt } from '../../base/files/paths.ts';
import { entriesFor, isLoopback, parseHosts } from '../proxy/loopback.ts';
import type { CompiledProfile } from '../rules/types.ts';

/** The person's hosts file, in which this computer's name leads to the loopback: no other address exists inside. */
export function hostsText(theirs = settingsAt('/etc/hosts'), machine = hostname()): string {
  const entries = parseHosts(theirs);
  const missing = [...new Set(['localhost', machine])].filter(
    (name) => !entriesFor(entries, name).some((entry) => entries.includes(entry) && isLoopback(entry.address)),
  );
  const isOwn = (name: string) => missing.some((own) => own.toLowerCase() === name.toLowerCase());
  const lines = entries.map(({ address, names }) => [names.some(isOwn) ? '127.0.0.1' : address, ...names].join(' '));
  return [...lines, ...missing.map((name) => `127.0.0.1 ${name}`), ''].join('\n');
}

/**
 * A user database that has the person in it, as it does not when a directory service knows them, with the private
 * HOME. Java and ssh take the home folder from here.
 */
export function passwdText(others: string, { env }: CompiledProfile, uid: number, gid: number): string {
  const users = others.split('\n').map((line) => line.split(':'));
  const own = users.find((fields) => fields[2] === String(uid));
  const [name = env.USER?.replace(/[:\s]/g, '') || 'user', , , , fullName = '', , shell = '/bin/bash'] = own ?? [];
  const rest = users.filter((fields) => fields !== own).map((fields) => fields.join(':'));
  return [`${name}:x:${uid}:${gid}:${fullName}:${env.HOME}:${shell}`, ...rest].join('\n');
}

/** Writes each text to a file that can be mounted at its path. */
export const writeSystemFiles = ({ scratch }: CompiledProfile, files: [path: string, text: string][]) =>
  files.map(([path, text], index) => {
    const source = join(scratch, `system-${index}`);
    writeFileSync(source, text);
    return { path, source };
  });
