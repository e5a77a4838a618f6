// The review's accept buttons, and its notes on an accept that was made or cut short.
import { Check } from 'lucide-react';
import { listed, plural } from '#shared/base/text';
import type { Accepted } from '#shared/domain/changes';
import { afterAccepting, afterAcceptingWords } from '#shared/log/proof';
import { endOf, type RunState } from '#shared/log/state';
import { standingOf } from '#shared/words/standing';
import { useQuery } from '../bridge.ts';
import type { Seen } from '../run/types.ts';
import { Button, Command } from '../ui/Button.tsx';
import { ExactCode } from '../ui/Exact.tsx';
import { Notice } from '../ui/Notice.tsx';

const MAX_LEFT_NAMED = 10;

/** Only finished work that nothing casts doubt on is accepted in one click. `files` counts those in the diff. */
export function AcceptButtons({ seen: { run, state, at, open }, files }: { seen: Seen; files: number }) {
  const { runId } = at;
  const beyond = useQuery('beyondDiff', files > 0 || run.inPlace ? null : { runId }, state.seq).value;
  const isDone = standingOf(run).group === 'done' && !run.accepted;
  const folder = useQuery('folderChange', isDone && !run.inPlace ? { runId } : null, state).value;
  const choose = (words: string, look?: 'primary') => (
    <Button look={look} onClick={() => open('accept')}>
      {words}
    </Button>
  );
  if (files === 0) return beyond && beyond.outputs.length + beyond.undone.length > 0 && choose('Choose files…');
  if (run.inPlace) return choose('Commit to a branch…');
  if (!isDone) return choose(run.accepted ? 'Accept more…' : 'Accept so far…');
  if (run.flags > 0 || folder) return choose('Accept…', 'primary');
  return (
    <>
      <Command name="accept" input={{ ...at, checkpoint: endOf(state) }} look="primary" icon={Check}>
        Accept
      </Command>
      {choose('Choose files or a branch…')}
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

export function UnfinishedAccept({ seen: { state, at, settled } }: { seen: Seen }) {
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
        <Command name="finishAccept" input={at} look="primary">
          Finish accepting
        </Command>
      </div>
    </Notice>
  );
}

export function AcceptedNote({ accepted, isFlagged }: { accepted: Accepted; isFlagged: boolean }) {
  const { written, left, ignored, branch, reminders } = accepted;
  const files = plural(written.length, 'file');
  const named = left.slice(0, MAX_LEFT_NAMED).map(({ path, reason }) => `${path}: ${reason}`);
  return (
    <>
      <Notice tone={isFlagged || left.length > 0 ? 'plain' : 'good'}>
        {[branch ? `Committed ${files} to the branch ${branch}.` : `Wrote ${files} to your folder.`, ...reminders].join(
          '\n',
        )}
      </Notice>
      {left.length > 0 && (
        <Notice tone="warn">{[`${plural(left.length, 'file')} stayed behind.`, ...named].join('\n')}</Notice>
      )}
      {ignored && (
        <Notice>{`${plural(ignored.length, 'ignored output')} stayed in the copy: ${listed(ignored, MAX_LEFT_NAMED)}`}</Notice>
      )}
    </>
  );
}
