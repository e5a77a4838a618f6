import { FolderOpen } from 'lucide-react';
import { useState } from 'react';
import { Virtuoso } from 'react-virtuoso';
import type { Input } from '#shared/api/window';
import { plural } from '#shared/base/text';
import type { Conflict, FileChange, FolderChange, SinceAccepted } from '#shared/domain/changes';
import { flagsOf } from '#shared/log/proof';
import { endOf } from '#shared/log/state';
import { whyTestsStayHidden } from '#shared/words/accepted';
import { useQuery } from '../bridge.ts';
import { forgetDrafts, useDraft } from '../drafts.ts';
import type { DialogProps } from '../run/types.ts';
import { Command, Link } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { ExactCode } from '../ui/Exact.tsx';
import { AreaField, Segments, TextField } from '../ui/Fields.tsx';
import { Badge, Notice } from '../ui/Notice.tsx';
import { AfterAccepting } from './Accept.tsx';
import { AddHiddenTests } from './AddHiddenTests.tsx';
import { Conflicts, type Takes } from './Conflicts.tsx';
import { ChangeMark, HELD_BACK } from './FileTree.tsx';
import { Flags } from './Flags.tsx';
import styles from './review.module.css';
import { Unsent } from './SendBack.tsx';
import { useReturns } from './useReturns.ts';

const ROW_PX = 30;
const MAX_ROWS = 8;
const FIRST_FLAGS = 3;

/** A file that can be accepted. One with a `caution` starts unticked, and so does one that the folder has taken. */
type Choice = Pick<FileChange, 'path' | 'status'> & { note?: string; caution?: string; isTaken?: boolean };

const choiceOf = ({ path, status, heldBack }: Pick<FileChange, 'path' | 'status' | 'heldBack'>): Choice => ({
  path,
  status,
  caution: heldBack && HELD_BACK[heldBack],
});

/** A branch begins where the run did, so it has no `since`. */
function choicesOf(changes: FileChange[], outputs: string[], since: Partial<SinceAccepted> = {}): Choice[] {
  const { undone = [], reverted = [], kept = [], taken = [] } = since;
  const history = new Map<string, Partial<Choice>>([
    ...taken.map((path) => [path, { note: 'Accepted', isTaken: true }] as const),
    ...reverted.map((path) => [path, { caution: 'You put it back' }] as const),
    ...kept.map((path) => [path, { caution: 'You kept yours' }] as const),
  ]);
  const isOutput = new Set(outputs);
  return [
    ...undone.map((change) => ({ ...choiceOf(change), note: 'Undone since you accepted' })),
    ...changes
      .filter(({ path }) => !isOutput.has(path))
      .map((each) => ({ ...choiceOf(each), ...history.get(each.path) })),
    ...outputs.map((path): Choice => ({ path, status: 'added', caution: 'Ignored or very large' })),
  ];
}

/** The last answer stays on the screen while the next is awaited. */
function useConflicts(input: Input<'conflicts'> | null, version: string) {
  const { value, error } = useQuery('conflicts', input, version);
  const [last, setLast] = useState<Conflict[]>([]);
  if (value && value !== last) setLast(value);
  return { conflicts: input ? last : [], isKnown: !input || Boolean(value), error };
}

function FolderNotice({ change, onFound }: { change: FolderChange; onFound(folder?: string): void }) {
  return (
    <Notice tone="warn">
      <div className="row">
        <p className="grow">{change.detail}</p>
        <Command name="chooseFolder" input={{}} icon={FolderOpen} onDone={onFound}>
          {change.missing ? 'Find it…' : 'Another folder…'}
        </Command>
      </div>
    </Notice>
  );
}

export function AcceptDialog({ seen: { run, state, at, open }, onClose }: DialogProps) {
  const { runId } = at;
  const checkpoint = endOf(state);
  const changes = useQuery('changes', { runId }, checkpoint);
  const beyond = useQuery('beyondDiff', run.inPlace ? null : { runId }, checkpoint);
  const [into, setInto] = useState<string>();
  const [attempts, setAttempts] = useState(0);
  const version = `${state.seq} ${attempts} ${useReturns()}`;
  const folder = useQuery('folderChange', { runId, into }, version);
  const canBranch = useQuery('canBranch', { runId, into }).value;
  const ownBranch = state.acceptedSoFar.findLast(({ commits }) => commits)?.branch;
  const isSentBack = ownBranch !== undefined && !state.accepted;
  const [wanted, setTarget] = useState<'folder' | 'branch'>(run.inPlace || isSentBack ? 'branch' : 'folder');
  // In place, only the hidden tests can still go into the folder.
  const hasChoice = canBranch && (!run.inPlace || state.hidden);
  const target = hasChoice ? wanted : run.inPlace && !state.hidden ? 'branch' : 'folder';
  const isOnlyTests = run.inPlace && target === 'folder';
  const [wantsTests, setWantsTests] = useState(false);
  const refusal = whyTestsStayHidden(state, target === 'branch');
  const hiddenTests = wantsTests && Boolean(state.hidden) && !refusal;
  const [branch, setBranch] = useDraft(`run/${runId}/branch`, ownBranch ?? `nightjar/${runId}`);
  const isAdding = state.acceptedSoFar.some((each) => each.commits && each.branch === branch);
  const [picked, setPicked] = useState<Set<string>>();
  const [takes, setTakes] = useState<Takes>({});
  const change = target === 'folder' || folder.value?.missing ? folder.value : null;
  const files = isOnlyTests
    ? []
    : choicesOf(changes.value ?? [], beyond.value?.outputs ?? [], target === 'folder' ? beyond.value : {});
  const chosen = new Set(
    files.filter(({ path, caution, isTaken }) => picked?.has(path) ?? !(caution || isTaken)).map(({ path }) => path),
  );
  const isListed = beyond.value || beyond.error || run.inPlace;
  const isAnyChosen = chosen.size > 0 || hiddenTests;
  const mayConflict = target === 'folder' && isListed && isAnyChosen;
  const { conflicts, ...merge } = useConflicts(
    mayConflict ? { runId, into, paths: [...chosen], hiddenTests } : null,
    version,
  );
  const conflicting = new Set(conflicts.flatMap((conflict) => conflict.changes));
  const resolutions = conflicts.flatMap(({ path, seen }) => (takes[seen] ? { path, seen, take: takes[seen] } : []));
  const undecided = conflicts.length - resolutions.length;
  const proposed = useQuery(
    'commitMessage',
    target === 'branch' && changes.value ? { runId, into, branch: isAdding ? branch : '', paths: [...chosen] } : null,
    checkpoint,
  );
  const [typed, setMessage, forgetMessage] = useDraft<string | null>(`run/${runId}/commit/${checkpoint}`, null);
  const message = typed ?? proposed.value ?? '';
  function toggle(path: string): void {
    const next = new Set(chosen);
    if (!next.delete(path)) next.add(path);
    setPicked(next);
  }
  const input = {
    ...at,
    paths: [...chosen],
    branch: target === 'branch' ? branch : undefined,
    // Until the proposal has arrived, the same one is written without it.
    message: target === 'branch' ? (typed ?? proposed.value) : undefined,
    hiddenTests,
    resolutions,
    checkpoint,
    into,
    anyway: Boolean(change),
  };
  const isReady = isListed && merge.isKnown && undecided === 0 && folder.value !== undefined && !change?.missing;
  const what = `Accept ${plural(chosen.size, 'file')}${hiddenTests ? ' and the hidden tests' : ''}`;
  const label = `${isOnlyTests || (hiddenTests && chosen.size === 0) ? 'Add the hidden tests' : what}${change && !change.missing ? ' anyway' : ''}`;
  const submit = {
    name: 'accept',
    input: isAnyChosen && isReady ? input : null,
    onEnd: () => setAttempts(attempts + 1),
    onDone() {
      forgetDrafts(`run/${runId}/commit`);
      onClose();
    },
    children: label,
  } as const;
  const error = changes.error ?? beyond.error ?? folder.error ?? merge.error;
  const todo = undecided > 0 && <p className="grow muted">{plural(undecided, 'conflict')} still to decide</p>;
  return (
    <Dialog title="Accept the work" wide={conflicts.length > 0} onClose={onClose} actions={todo} submit={submit}>
      {!run.discarded && <Unsent runId={runId} onSend={() => open('send-back')} />}
      {change && <FolderNotice change={change} onFound={(found) => setInto(found ?? into)} />}
      <Flags flags={flagsOf(state)} first={FIRST_FLAGS} />
      {hasChoice && (
        <Segments
          label="Where to"
          value={target}
          options={{ folder: 'Into your folder', branch: `As a commit on a ${ownBranch ? '' : 'new '}branch` }}
          onChange={setTarget}
        />
      )}
      {target === 'branch' ? (
        <>
          <TextField
            label="Branch"
            hint={`${isAdding ? 'This adds a commit to what you accepted before. ' : ''}Your checkout is left alone.`}
            value={branch}
            onChange={setBranch}
          />
          <AreaField
            label="Commit message"
            hint={forgetMessage && <Link onClick={forgetMessage}>Use the proposed message</Link>}
            rows={4}
            value={message}
            onChange={setMessage}
          />
        </>
      ) : (
        <p className="muted">
          {isOnlyTests
            ? 'The work is in your folder already.'
            : `It is merged with ${into ?? 'your folder'} as it is now.`}{' '}
          Your own edits stay
          {conflicts.length > 0 && ', unless you choose otherwise'}.
        </p>
      )}
      <AddHiddenTests state={state} refusal={refusal} value={hiddenTests} onChange={setWantsTests} />
      {conflicts.length > 0 && <Conflicts conflicts={conflicts} takes={takes} onChange={setTakes} />}
      <AfterAccepting state={state} />
      {error && <Notice tone="bad">{error}</Notice>}
      {files.length > 0 && (
        <>
          <div className="row">
            <strong className="grow">Files</strong>
            <Link
              onClick={() =>
                setPicked(new Set(chosen.size > 0 ? [] : files.flatMap(({ path, caution }) => (caution ? [] : path))))
              }
            >
              {chosen.size > 0 ? 'Choose none' : 'Choose all'}
            </Link>
          </div>
          <Virtuoso
            className={styles.choices}
            style={{ height: Math.min(files.length, MAX_ROWS) * ROW_PX + 2 }}
            fixedItemHeight={ROW_PX}
            data={files}
            itemContent={(_, { path, status, note, caution }) => (
              <label className={`row ${styles.choice}`} title={path}>
                <input type="checkbox" checked={chosen.has(path)} onChange={() => toggle(path)} />
                <ChangeMark status={status} />
                <ExactCode className="grow clip">{path}</ExactCode>
                {conflicting.has(path) && <Badge tone="bad">Conflict</Badge>}
                {note && <Badge>{note}</Badge>}
                {caution && <Badge tone="warn">{caution}</Badge>}
              </label>
            )}
          />
        </>
      )}
    </Dialog>
  );
}
