import { resolve, sep } from 'node:path';
import type { Command } from 'commander';
import { plural } from '#shared/text';
import { humanStamp } from '../runs/human.ts';
import type { Session } from './session.ts';
import { statusDocument } from './status.ts';
import { collect, wholeNumber } from './values.ts';

const MAX_IGNORED_NAMED = 20;

export function addFileCommands(program: Command, session: Session): void {
  const printStatus = async (runId: string, text: string) =>
    session.print(statusDocument(await session.supervisor.view(runId)), text);

  program
    .command('accept <run>')
    .description("merge a run's changes into your folder")
    .option('--branch <name>', 'commit them to a new branch instead, and leave the checkout alone')
    .option('--path <path>', 'only this file or folder; may be repeated', collect)
    .action(async (runId: string, { branch, path: paths }: { branch?: string; path?: string[] }) => {
      const { supervisor } = session;
      const { origin, inPlace } = (await supervisor.view(runId)).state;
      // As with git, a path that is typed inside the folder begins where the person is.
      const isInside = (process.cwd() + sep).startsWith(origin + sep);
      const accepted = await supervisor.command(humanStamp(), 'accept', {
        ...(await session.current(runId)),
        branch,
        paths: paths?.map((path) => (isInside && path ? resolve(path) : path)),
      });
      const { discarded } = (await supervisor.view(runId)).state;
      const { ignored = [] } = accepted;
      const unnamed = ignored.length - MAX_IGNORED_NAMED;
      const lines = [
        `Accepted ${plural(accepted.written.length, 'file')} into ${branch ? `the branch ${branch}` : origin}.`,
        ...accepted.left.map(({ path, reason }) => `Left ${path}: ${reason}`),
        ...ignored.slice(0, MAX_IGNORED_NAMED).map((path) => `Left ${path}: it is ignored. Choose it with --path.`),
        ...(unnamed > 0 ? [`Left ${plural(unnamed, 'more ignored path')}, which --json lists.`] : []),
        ...accepted.reminders,
        discarded
          ? "The run's copy is freed."
          : `The run's copy is kept${inPlace ? '' : ` at ${await supervisor.folder(runId)}`}. Free it with: nightjar discard ${runId}`,
      ];
      session.print({ runId, ...accepted, ignored, freed: discarded }, lines.join('\n'));
    });

  program
    .command('discard <run>')
    .description("free a run's private copy; its log and diff stay")
    .action(async (runId: string) => {
      await session.supervisor.command(humanStamp(), 'discard', await session.current(runId));
      await printStatus(runId, "The run's copy is freed.");
    });

  program
    .command('rewind')
    .description('put the files back to the end of a round')
    .argument('<run>')
    .argument('<round>', 'a round, 0 for the start of the goal, or "undo"', (text) =>
      text === 'undo' ? text : wholeNumber(0)(text),
    )
    .option('--preview', 'only list what would change')
    .action(async (runId: string, round: number | 'undo', { preview }: { preview?: boolean }) => {
      const changes = await session.supervisor.previewRewind(runId, round);
      const lines = changes.map(({ status, path }) => `${status.padEnd(8)} ${path}`);
      if (preview) return session.print({ changes }, lines.join('\n') || 'Nothing would change.');
      await session.supervisor.command(humanStamp(), 'rewind', { ...(await session.current(runId)), round });
      const done = round === 'undo' ? 'The rewind is undone.' : `Rewound. Undo it with: nightjar rewind ${runId} undo`;
      await printStatus(runId, [...lines, done].join('\n'));
    });

  program
    .command('fork <run>')
    .description('copy a stopped run, with files of its own')
    .action(async (runId: string) => {
      const fork = await session.supervisor.command(humanStamp(), 'fork', await session.current(runId));
      await printStatus(fork.runId, `Forked as ${fork.runId}. Nothing runs until: nightjar resume ${fork.runId}`);
    });

  program
    .command('remove <run>')
    .description('delete a stopped run and everything stored for it')
    .action(async (runId: string) => {
      await session.supervisor.command(humanStamp(), 'remove', { runId });
      session.print({ runId, removed: true }, `Removed ${runId}.`);
    });
}
