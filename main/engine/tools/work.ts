import * as z from 'zod';
import { expectKnownArguments } from '#shared/base/errors';
import { type LocalCall, localCallSchema } from '#shared/domain/tools';
import type { Gate } from '../../permission/gate.ts';
import { failed } from '../../permission/outcome.ts';
import type { Tool } from '../worker.ts';
import { defineTool } from './define.ts';

const text = z.string();
const names = z.array(text).optional();
const needed = z.object({ hosts: names, read: names, write: names });
const needs = z
  .preprocess((value) => {
    if (!value || typeof value !== 'object' || Array.isArray(value)) return value;
    const given = Object.fromEntries(Object.entries(value).filter(([, list]) => list));
    expectKnownArguments(given, Object.keys(needed.shape));
    return given;
  }, needed)
  .optional();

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
    z.object({ command: commandForPerson, needs }),
    ({ command, needs }, caller, words) =>
      caller === 'subagent'
        ? failed('Only the worker names that command.')
        : gate.local({ tool: 'after_accept', command }, needs, words),
  );

const DESCRIPTIONS: Record<LocalCall['tool'], string> = {
  bash: 'Run a command in the workspace. With background, it returns a job id at once.',
  job: "Read a background job's new output, wait for it to end, or stop it.",
  read: 'Read a file. offset (from 1) and limit count lines.',
  write: 'Create or replace a file.',
  edit: 'Replace exact text in a file. old must occur once, unless all.',
  grep: 'Search file contents for a regular expression.',
  glob: 'List the files that match a glob.',
};

/** The tools that act on the world. Each goes through the gate. */
export function workTools(gate: Gate): Tool[] {
  const local = localCallSchema.options.map((schema) => {
    const tool = schema.shape.tool.value;
    const { tool: _, ...shape } = schema.shape;
    const offered = z.object(tool === 'job' ? shape : { ...shape, needs });
    return defineTool(tool, DESCRIPTIONS[tool], offered, (args, _, words) =>
      gate.local(schema.parse({ ...args, tool }), 'needs' in args ? needs.parse(args.needs) : undefined, words),
    );
  });
  return [
    ...local,
    ...gate.context.externals.map(
      (tool): Tool => ({ spec: tool.spec, run: (args, _, words) => gate.external(tool, args, words) }),
    ),
  ];
}
