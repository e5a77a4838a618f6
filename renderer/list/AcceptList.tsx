import { FolderOpen } from 'lucide-react';
import { useState } from 'react';
import { listed, plural } from '#shared/base/text';
import type { ItemView, ListAccepted, ListView } from '#shared/lists/view';
import { conflictWords } from '#shared/words/accepted';
import { itemNames, itemTitle } from '#shared/words/list';
import { useQuery } from '../bridge.ts';
import { useDraft } from '../drafts.ts';
import { Conflicts, type Takes } from '../review/Conflicts.tsx';
import { useReturns } from '../review/useReturns.ts';
import { Command } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Segments, TextField } from '../ui/Fields.tsx';
import { Badge, Notice } from '../ui/Notice.tsx';
import { useSettled } from '../ui/useSettled.ts';
import { Doubts, scrollTo } from './Doubts.tsx';
import { CommitMessage, useMessages } from './Messages.tsx';

const FILES_NAMED = 10;

export function AcceptedNote({ list, accepted }: { list: ListView; accepted: ListAccepted }) {
  const { items, branch, left, reminders } = accepted;
  const names = itemNames(
    list,
    items.map(({ id }) => id),
  );
  const commits = plural(items.filter(({ commit }) => commit).length, 'commit');
  const where = branch === undefined ? 'into your folder' : `as ${commits} on \`${branch}\``;
  const behind = `${listed(
    left.map(({ path }) => path),
    FILES_NAMED,
  )} stayed behind. You can accept a file by name from its item’s review.`;
  const warnings = [...conflictWords(accepted), ...(left.length > 0 ? [behind] : [])];
  return (
    <div className="tight">
      <Notice tone="good">{[`Accepted ${names} ${where}.`, ...reminders].join('\n')}</Notice>
      {warnings.length > 0 && <Notice tone="warn">{warnings.join('\n')}</Notice>}
    </div>
  );
}

interface Props {
  list: ListView;
  onClose(): void;
  onAccepted(accepted: ListAccepted): void;
}

export function AcceptList({ list, onClose, onAccepted }: Props) {
  const { listId, branches } = list;
  // An item that is proven while the dialog is open has not been seen, and so starts unticked.
  const proven = list.items.filter(({ standing }) => standing === 'proven');
  const [picked, setPicked] = useState(proven.map(({ id }) => id));
  const [target, setTarget] = useState<'folder' | 'branch'>(branches.length > 0 ? 'branch' : 'folder');
  const [typedBranch, setBranch] = useDraft(`list/${listId}/branch`, branches.at(-1) ?? `nightjar/${listId}`);
  const [takes, setTakes] = useState<Takes>({});
  const [into, setInto] = useState<string>();
  const [refusal, setRefusal] = useState<{ message: string; code?: string }>();
  const [attempts, setAttempts] = useState(0);

  const settled = useSettled(typedBranch);
  const branch = target === 'branch' ? settled.trim() : undefined;
  const ids = proven.filter(({ id }) => picked.includes(id)).map(({ id }) => id);
  const version = `${attempts} ${useReturns()} ${proven.map(({ run }) => run?.updatedAt)}`;
  const whole = useQuery('selection', { listId, into, branch }, version);
  const isWhole = ids.length === proven.length;
  const part = useQuery('selection', isWhole || ids.length === 0 ? null : { listId, ids, into, branch }, version);
  const { value: selection, error } = isWhole ? whole : part;
  const [canBranch, setCanBranch] = useState(target === 'branch');
  if (whole.value?.canBranch && !canBranch) setCanBranch(true);

  const { conflicts = [], changes = [], leftOut = [], ids: brought = [] } = selection ?? {};
  const messages = useMessages(listId, branch === undefined ? null : { ids, into, branch }, version);
  const resolutions = conflicts.flatMap(({ path, seen }) => (takes[seen] ? { path, seen, take: takes[seen] } : []));
  const undecided = conflicts.length - resolutions.length;
  const heldBack = changes.filter((change) => change.heldBack).map(({ path }) => path);
  const anyway = refusal?.code === 'folder-changed' && branch === undefined;
  const isThere = ({ id }: ItemView) => whole.value?.ids.includes(id) === false;
  const input = {
    ...{ listId, ids, branch, into, anyway, resolutions },
    leaveOut: leftOut.length > 0,
    messages: branch === undefined ? undefined : messages.written,
  };
  const isReady = brought.length > 0 && !selection?.clash && undecided === 0 && settled === typedBranch;
  const submit = {
    name: 'acceptList',
    input: isReady ? input : null,
    onStart: () => setRefusal(undefined),
    onDone(accepted: ListAccepted) {
      if (branch !== undefined) for (const id of brought) messages.set(id, undefined);
      onAccepted(accepted);
      onClose();
    },
    onError: (message: string, code?: string) => setRefusal({ message, code }),
    onEnd: () => setAttempts(attempts + 1),
    children: `Accept ${selection ? plural(brought.length, 'item') : 'items'}${anyway || leftOut.length > 0 ? ' anyway' : ''}`,
  } as const;
  // With many items, the notices below them are out of view.
  const summary = [
    undecided > 0 ? `${plural(undecided, 'conflict')} still to decide` : plural(changes.length, 'file'),
    leftOut.length > 0 &&
      `needs ${itemNames(
        list,
        leftOut.map(({ id }) => id),
      )}`,
    selection?.clash && `${itemNames(list, [selection.clash.id])} does not fit`,
  ]
    .filter(Boolean)
    .join(' · ');
  const failure = refusal?.message ?? error;
  const isAboutFolder = refusal ? refusal.code?.startsWith('folder-') : error;

  return (
    <Dialog
      title="Accept the list"
      wide={conflicts.length > 0}
      onClose={onClose}
      actions={selection && <p className="grow muted">{summary}</p>}
      submit={submit}
    >
      {failure && (
        <div ref={scrollTo}>
          <Notice tone={anyway ? 'warn' : 'bad'}>
            <div className="row">
              <p className="grow">{failure}</p>
              {isAboutFolder && (
                <Command
                  name="chooseFolder"
                  input={{}}
                  icon={FolderOpen}
                  onDone={(folder) => {
                    setInto(folder ?? into);
                    setRefusal(undefined);
                  }}
                >
                  Another folder…
                </Command>
              )}
            </div>
          </Notice>
        </div>
      )}
      {canBranch && (
        <Segments
          label="Where to"
          value={target}
          options={{ folder: 'Into your folder', branch: 'To a branch, one commit each' }}
          onChange={(chosen) => {
            setTarget(chosen);
            setRefusal(undefined);
          }}
        />
      )}
      {target === 'branch' ? (
        <TextField
          label="Branch"
          hint={`${branches.includes(settled) ? 'The commits are added to it. ' : ''}Your checkout is left alone.`}
          value={typedBranch}
          onChange={setBranch}
        />
      ) : (
        <p className="muted">
          It is merged with {into ?? 'your folder'} as it is now. Your own edits stay
          {conflicts.length > 0 && ', unless you choose otherwise'}.
        </p>
      )}
      <ul className="list">
        {proven.map((item) => {
          const { id, number, run } = item;
          const isChosen = ids.includes(id);
          return (
            <li key={id} className="tight">
              <label className="row">
                <input
                  type="checkbox"
                  checked={isChosen || isThere(item)}
                  disabled={isThere(item)}
                  onChange={() => setPicked(isChosen ? ids.filter((each) => each !== id) : [...ids, id])}
                />
                <span className="grow clip">
                  {number}. {itemTitle(item)}
                </span>
                {Boolean(run?.flags) && <Badge tone="warn">{plural(run?.flags ?? 0, 'flag')}</Badge>}
                {isThere(item) && <Badge>Already there</Badge>}
              </label>
              {target === 'branch' && isChosen && !isThere(item) && <CommitMessage item={item} messages={messages} />}
            </li>
          );
        })}
      </ul>
      {selection && <Doubts key={String(ids)} list={list} ids={ids} selection={selection} onChoose={setPicked} />}
      {heldBack.length > 0 && (
        <Notice tone="warn">
          {`Held back, since it could run by itself or links outside the folder: ${listed(heldBack, FILES_NAMED)}. You can accept it by name from its item’s review.`}
        </Notice>
      )}
      {conflicts.length > 0 && <Conflicts conflicts={conflicts} takes={takes} onChange={setTakes} />}
    </Dialog>
  );
}
