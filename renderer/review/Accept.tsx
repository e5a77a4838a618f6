// The review's accept buttons, and its notes on an accept that was made or cut short.
import { Check } from 'lucide-react';
import { listed, plural } from '#shared/base/text';
import type { Accepted } from '#shared/domain/changes';
import { afterAccepting, afterAcceptingWords } from '#shared/log/proof';
import { endOf, type RunState } from '#shared/log/state';
import { acceptedWords, conflictWords, whyTestsStayHidden } from '#shared/words/accepted';
import { standingOf } from '#shared/words/standing';
import { useQuery } from '../bridge.ts';
import type { Seen } from '../run/types.ts';
import { toast } from '../store.ts';
import { Button, Command } from '../ui/Button.tsx';
import { ExactCode } from '../ui/Exact.tsx';
import { Notice } from '../ui/Notice.tsx';
import { useUnsent } from './comments.ts';
import { PullRequestButton } from './PullRequest.tsx';

const MAX_LEFT_NAMED = 10;

/** Opens the dialog for a refusal that it explains and offers a way past. */
const onRefusal =
  (open: Seen['open']) =>
  (message: string, code = '') =>
    ['conflict', 'folder-changed', 'folder-missing'].includes(code) ? open('accept') : toast(message, 'bad');

interface Props {
  seen: Seen;
  /** How many the diff has. */
  files: number;
  conflicts?: number;
}

export function AcceptButtons(props: Props) {
  const { runId, accepted, acceptedSoFar } = props.seen.state;
  const branches = acceptedSoFar.flatMap(({ branch }) => branch ?? []);
  // The report is about the work as it is now, so the branch must have that.
  return (
    <>
      {accepted && <PullRequestButton id={runId} branches={branches} />}
      <Accepting {...props} />
    </>
  );
}

/** Only finished work that nothing casts doubt on is accepted in one click. */
function Accepting({ seen: { run, state, at, open }, files, conflicts }: Props) {
  const { runId } = at;
  const beyond = useQuery('beyondDiff', files > 0 || run.inPlace ? null : { runId }, state.seq).value;
  const isDone = standingOf(run).group === 'done' && !run.accepted;
  const folder = useQuery('folderChange', isDone && !run.inPlace ? { runId } : null, state).value;
  const canBranch = useQuery('canBranch', { runId }).value;
  const unsent = useUnsent(runId);
  const choose = (words: string, look?: 'primary') => (
    <Button look={look} onClick={() => open('accept')}>
      {words}
    </Button>
  );
  const addTests = state.hidden && !whyTestsStayHidden(state, false) && choose('Add the hidden tests…');
  if (files === 0)
    return beyond && beyond.outputs.length + beyond.undone.length > 0 ? choose('Choose files…') : addTests;
  if (run.inPlace && !canBranch) return addTests;
  if (run.inPlace) return choose(addTests ? 'Commit, or add the hidden tests…' : 'Commit to a branch…');
  if (run.accepted) return choose(run.discarded && !run.partlyAccepted ? 'Accept again…' : 'Accept more…');
  if (!isDone) return choose(run.discarded ? 'Accept after all…' : 'Accept so far…');
  if (state.acceptedSoFar.at(-1)?.commits) return choose('Add to the branch…', 'primary');
  if (run.flags > 0 || folder || conflicts || unsent) return choose('Accept…', 'primary');
  return (
    <>
      <Command
        name="accept"
        input={{ ...at, checkpoint: endOf(state) }}
        look="primary"
        icon={Check}
        onError={onRefusal(open)}
      >
        Accept
      </Command>
      {choose(
        addTests ? 'Choose files, or add the hidden tests…' : canBranch ? 'Choose files or a branch…' : 'Choose files…',
      )}
    </>
  );
}

export function AfterAccepting({ state }: { state: RunState }) {
  return afterAccepting(state).map(({ command, byModel }) => (
    <Notice key={command} tone={byModel ? 'accent' : 'plain'}>
      <p>{afterAcceptingWords(byModel)}:</p>
      <ExactCode className="lines">{command}</ExactCode>
    </Notice>
  ));
}

export function UnfinishedAccept({ seen: { state, at, settled, open } }: { seen: Seen }) {
  if (!state.accepting || !settled) return null;
  const { into, branch } = state.accepting;
  return (
    <Notice tone="warn">
      <div className="row">
        <p className="grow">
          {branch
            ? `An accept was cut short, so the branch ${branch} may be missing.`
            : `An accept was cut short, so ${into} may hold only part of the work. Each file is whole.`}
        </p>
        <Command name="finishAccept" input={at} look="primary" onError={onRefusal(open)}>
          Finish accepting
        </Command>
      </div>
    </Notice>
  );
}

export function AcceptedNote({
  state,
  accepted,
  isFlagged,
}: {
  state: RunState;
  accepted: Accepted;
  isFlagged: boolean;
}) {
  const { left, ignored, reminders } = accepted;
  const named = left.slice(0, MAX_LEFT_NAMED).map(({ path, reason }) => `${path}: ${reason}`);
  const settled = conflictWords(accepted);
  return (
    <>
      <Notice tone={isFlagged || left.length + settled.length > 0 ? 'plain' : 'good'}>
        {[...acceptedWords(state), ...reminders].join('\n')}
      </Notice>
      {settled.length > 0 && <Notice tone="warn">{settled.join('\n')}</Notice>}
      {left.length > 0 && (
        <Notice tone="warn">{[`${plural(left.length, 'file')} stayed behind.`, ...named].join('\n')}</Notice>
      )}
      {ignored && (
        <Notice>{`${plural(ignored.length, 'ignored output')} stayed in the copy: ${listed(ignored, MAX_LEFT_NAMED)}`}</Notice>
      )}
    </>
  );
}
