import { GitPullRequest } from 'lucide-react';
import { useState } from 'react';
import type { PullRequestOpened } from '#shared/domain/pull-request';
import { commitLines, openedWords, targetWords } from '#shared/words/pull-request';
import { useQuery } from '../bridge.ts';
import { useDraft } from '../drafts.ts';
import { Button } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Exact, ExactCode } from '../ui/Exact.tsx';
import { AreaField, SelectField, TextField } from '../ui/Fields.tsx';
import { Notice } from '../ui/Notice.tsx';
import styles from './review.module.css';
import { useReturns } from './useReturns.ts';

interface Props {
  /** Of a run or a list. */
  id: string;
  /** Those that it was accepted to, the latest last. */
  branches: string[];
}

const asOptions = (names: string[]) => Object.fromEntries(names.map((name) => [name, name]));

function Opened({ opened, onClose }: { opened: PullRequestOpened; onClose(): void }) {
  return (
    <Dialog title="Pull request" wide onClose={onClose} actions={<Button onClick={onClose}>Done</Button>}>
      <Notice tone={'commands' in opened ? 'plain' : 'good'}>{openedWords(opened)}</Notice>
      {'commands' in opened && (
        <pre>
          <Exact>{opened.commands.join('\n')}</Exact>
        </pre>
      )}
    </Dialog>
  );
}

function PullRequestDialog({ id, branches, onClose }: Props & { onClose(): void }) {
  const [branch, setBranch] = useState(branches.at(-1) ?? '');
  const [remote, setRemote] = useState<string>();
  const [attempts, setAttempts] = useState(0);
  const [opened, setOpened] = useState<PullRequestOpened>();
  const wanted = { runId: id, branch, remote };
  const { value: draft, error } = useQuery('pullRequest', wanted, `${attempts} ${useReturns()}`);
  // A description that was edited for an earlier commit would leave the new work out.
  const [typedTitle, setTitle] = useDraft<string | null>(`run/${id}/pull-request/title`, null);
  const [typedBody, setBody] = useDraft<string | null>(`run/${id}/pull-request/${draft?.commit}`, null);
  if (opened) return <Opened opened={opened} onClose={onClose} />;
  const [title, body] = [typedTitle ?? draft?.title ?? '', typedBody ?? draft?.body ?? ''];
  const programs = draft?.programs.join(' or ');
  const submit = {
    name: 'openPullRequest',
    input: draft ? { ...wanted, commit: draft.commit, address: draft.address, title, body } : null,
    onDone: setOpened,
    onEnd: () => setAttempts(attempts + 1),
    children: draft && !programs ? 'Show the commands' : 'Push and open',
  } as const;
  const how = programs
    ? `With your own git and ${programs}. No hook runs.`
    : 'It needs gh or glab, which is not installed.';
  return (
    <Dialog
      title="Open a pull request"
      wide
      onClose={onClose}
      actions={draft && <p className="grow muted">{how}</p>}
      submit={submit}
    >
      {branches.length > 1 && (
        <SelectField label="Branch" value={branch} options={asOptions(branches)} onChange={setBranch} />
      )}
      {error && <Notice tone="bad">{error}</Notice>}
      {draft && (
        <>
          {draft.remotes.length > 1 && (
            <SelectField label="Remote" value={draft.remote} options={asOptions(draft.remotes)} onChange={setRemote} />
          )}
          <div className="tight">
            <p>
              This pushes <ExactCode>{branch}</ExactCode> to {draft.remote} at <ExactCode>{draft.address}</ExactCode>,
              to be merged into {targetWords(draft)}. If a pull request is open for it, that gets this title and
              description.
            </p>
            {draft.commitCount > 0 && (
              <p className="muted small lines">
                <Exact>
                  {commitLines(draft)
                    .map((subject) => `Commit: ${subject}`)
                    .join('\n')}
                </Exact>
              </p>
            )}
          </div>
          <TextField label="Title" value={title} onChange={setTitle} />
          <AreaField label="Description" className={styles.description} rows={8} value={body} onChange={setBody} />
        </>
      )}
    </Dialog>
  );
}

export function PullRequestButton({ id, branches }: Props) {
  const [isOpen, setOpen] = useState(false);
  if (branches.length === 0) return null;
  return (
    <>
      <Button icon={GitPullRequest} onClick={() => setOpen(true)}>
        Open a pull request…
      </Button>
      {isOpen && <PullRequestDialog id={id} branches={branches} onClose={() => setOpen(false)} />}
    </>
  );
}
