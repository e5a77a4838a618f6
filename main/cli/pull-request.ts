import { createInterface } from 'node:readline/promises';
import { codeOf, messageOf, NightjarError } from '#shared/base/errors';
import { commitLines, openedWords, targetWords } from '#shared/words/pull-request';
import type { Session } from './session.ts';
import { readText } from './values.ts';

export interface PullRequestFlags {
  pr?: boolean;
  remote?: string;
  title?: string;
  bodyFile?: string;
  branch?: string;
  into?: string;
}

/** What an accept has to print: for `--json`, and for a person. */
export interface Told {
  document: object;
  text: string;
}

async function isAgreed(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return true;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => '');
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** Accepts, and with `--pr` goes on to the pull request. The same command can be given again after a failure. */
export async function acceptAndOpen(
  session: Session,
  id: string,
  flags: PullRequestFlags,
  accept: () => Promise<Told>,
) {
  const { pr, branch, into, remote, title, bodyFile } = flags;
  if (!pr && (remote ?? title ?? bodyFile) !== undefined)
    throw new NightjarError('bad-input', '--remote, --title and --body-file need --pr.');
  if (!pr) return accept().then(({ document, text }) => session.print(document, text));
  if (branch === undefined) throw new NightjarError('bad-input', '--pr needs --branch.');
  const body = bodyFile === undefined ? undefined : readText(bodyFile);
  const { document, text } = await accept().catch((error): Told => {
    if (codeOf(error) !== 'up-to-date') throw error;
    return { document: { branch, written: [] }, text: messageOf(error) };
  });
  session.tell(text);

  const wanted = { runId: id, branch, into, remote };
  const draft = await session.supervisor.ask('pullRequest', wanted);
  const shown = {
    ...wanted,
    commit: draft.commit,
    address: draft.address,
    title: title ?? draft.title,
    body: body ?? draft.body,
  };
  const lines = [
    `\nRemote: ${draft.remote} (${draft.address})`,
    `Merges: ${branch} into ${targetWords(draft)}`,
    ...commitLines(draft).map((subject) => `Commit: ${subject}`),
    `Title: ${shown.title}\n`,
    shown.body,
  ];
  session.tell(lines.join('\n'));
  if (draft.programs.length > 0 && !(await isAgreed(`Push to ${draft.remote}, and open the pull request?`)))
    return session.print(document, 'Nothing was pushed.');
  const opened = await session.act('openPullRequest', shown);
  const pullRequest = { remote: draft.remote, title: shown.title, ...opened };
  session.print(
    { ...document, pullRequest },
    [openedWords(opened), ...('commands' in opened ? opened.commands : [])].join('\n'),
  );
}
