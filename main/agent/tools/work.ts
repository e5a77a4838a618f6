import * as z from 'zod';
import { expectKnownArguments } from '#shared/errors';
import type { LocalCall } from '#shared/local-call';
import type { Gate } from '../../permission/gate.ts';
import { failed } from '../../permission/outcome.ts';
import type { Tool } from '../types.ts';
import { defineTool } from './define.ts';

const text = z.string();
const count = z.int().positive().optional();
const names = z.array(text).optional();
const needed = z.object({ hosts: names, read: names, write: names });
const needs = z.preprocess((value) => {
  if (!value || typeof value !== 'object' || Array.isArray(value)) return value;
  const given = Object.fromEntries(Object.entries(value).filter(([, list]) => list));
  expectKnownArguments(given, Object.keys(needed.shape));
  return given;
}, needed);

/** The person will read it and run it, so it is short and has nothing that a screen could hide. */
const commandForPerson = text
  .trim()
  .max(500, 'The command is over 500 characters. Put it in a script of the project')
  .regex(/^[^\p{C}\p{Zl}\p{Zp}]*$/u, 'The command must be one line of visible characters');

export const afterAcceptTool = (gate: Gate): Tool =>
  defineTool(
    'after_accept',
    'Name the one command, such as an install or a build, that makes the ignored files which the checks need. ' +
      'The person runs it after accepting, and the host before the last checks. Empty withdraws it.',
    z.object({ command: commandForPerson, needs: needs.optional() }),
    ({ command, needs }, { kind }, words) =>
      kind === 'subagent'
        ? failed('Only the worker names that command.')
        : gate.local({ tool: 'after_accept', command }, needs, words),
  );

/** The tools that act on the world. Each goes through the gate. */
export function workTools(gate: Gate): Tool[] {
  const local = (tool: LocalCall['tool'], description: string, shape: z.ZodRawShape) =>
    defineTool(tool, description, z.object({ ...shape, needs: needs.optional() }), ({ needs, ...args }, _, words) =>
      gate.local({ ...args, tool } as LocalCall, needs, words),
    );
  return [
    local('bash', 'Run a command in the workspace. With background, it returns a job id at once.', {
      command: text.min(1),
      timeout_seconds: z.number().positive().optional(),
      background: z.boolean().optional(),
    }),
    defineTool(
      'job',
      "Read a background job's new output, wait for it to end, or stop it.",
      z.object({ id: z.coerce.string<string>(), action: z.enum(['output', 'wait', 'stop']) }),
      (args) => gate.local({ ...args, tool: 'job' }, undefined, ''),
    ),
    local('read', 'Read a file. offset (from 1) and limit count lines.', { path: text, offset: count, limit: count }),
    local('write', 'Create or replace a file.', { path: text, content: text }),
    local('edit', 'Replace exact text in a file. old must occur once, unless all.', {
      path: text,
      old: text,
      new: text,
      all: z.boolean().optional(),
    }),
    local('grep', 'Search file contents for a regular expression.', { pattern: text, path: text.optional() }),
    local('glob', 'List the files that match a glob.', { pattern: text, path: text.optional() }),
    ...gate.context.externals.map(
      (tool): Tool => ({ spec: tool.spec, run: (args, _, words) => gate.external(tool, args, words) }),
    ),
  ];
}
