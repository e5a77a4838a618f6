import { FolderOpen } from 'lucide-react';
import { useState } from 'react';
import { Virtuoso } from 'react-virtuoso';
import { plural } from '#shared/base/text';
import type { FileChange, FolderChange } from '#shared/domain/changes';
import { flagsOf } from '#shared/log/proof';
import { endOf } from '#shared/log/state';
import { useQuery } from '../bridge.ts';
import type { DialogProps } from '../run/types.ts';
import { Command, Link } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { ExactCode } from '../ui/Exact.tsx';
import { Segments, TextField } from '../ui/Fields.tsx';
import { Badge, Notice } from '../ui/Notice.tsx';
import { AfterAccepting } from './Accept.tsx';
import { ChangeMark, HELD_BACK } from './FileTree.tsx';
import { Flags } from './Flags.tsx';
import styles from './review.module.css';

const ROW_PX = 30;
const MAX_ROWS = 8;
const FIRST_FLAGS = 3;

/** A file that can be accepted. One with a `caution` starts unticked. */
type Choice = Pick<FileChange, 'path' | 'status'> & { note?: string; caution?: string };

const choiceOf = ({ path, status, heldBack }: Pick<FileChange, 'path' | 'status' | 'heldBack'>): Choice => ({
  path,
  status,
  caution: heldBack && HELD_BACK[heldBack],
});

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

export function AcceptDialog({ seen: { run, state, at }, onClose }: DialogProps) {
  const { runId } = at;
  const checkpoint = endOf(state);
  const changes = useQuery('changes', { runId }, checkpoint);
  const beyond = useQuery('beyondDiff', run.inPlace ? null : { runId }, checkpoint);
  const [into, setInto] = useState<string>();
  const folder = useQuery('folderChange', { runId, into }, state);
  const [target, setTarget] = useState<'folder' | 'branch'>(run.inPlace ? 'branch' : 'folder');
  const [branch, setBranch] = useState(`nightjar/${runId}`);
  const [picked, setPicked] = useState<Set<string>>();
  const { outputs = [], undone = [], reverted = [] } = beyond.value ?? {};
  const isReverted = new Set(target === 'folder' ? reverted : []);
  const change = target === 'folder' || folder.value?.missing ? folder.value : null;
  const isOutput = new Set(outputs);
  const files = [
    // A branch begins where the run did, so it has nothing to undo.
    ...(target === 'folder'
      ? undone.map((change) => ({ ...choiceOf(change), note: 'Undone since you accepted' }))
      : []),
    ...(changes.value ?? [])
      .filter(({ path }) => !isOutput.has(path))
      .map((each) => ({ ...choiceOf(each), ...(isReverted.has(each.path) && { caution: 'You put it back' }) })),
    ...outputs.map((path): Choice => ({ path, status: 'added', caution: 'Ignored or very large' })),
  ];
  const chosen = new Set(files.filter(({ path, caution }) => picked?.has(path) ?? !caution).map(({ path }) => path));
  function toggle(path: string): void {
    const next = new Set(chosen);
    if (!next.delete(path)) next.add(path);
    setPicked(next);
  }
  const input = {
    ...at,
    paths: [...chosen],
    branch: target === 'branch' ? branch : undefined,
    checkpoint,
    into,
    anyway: Boolean(change),
  };
  const isReady = (beyond.value || beyond.error || run.inPlace) && folder.value !== undefined && !change?.missing;
  const label = `Accept ${plural(chosen.size, 'file')}${change && !change.missing ? ' anyway' : ''}`;
  const submit = { name: 'accept', input: chosen.size > 0 && isReady ? input : null, children: label } as const;
  const error = changes.error ?? beyond.error ?? folder.error;
  return (
    <Dialog title="Accept the work" onClose={onClose} submit={submit}>
      {change && <FolderNotice change={change} onFound={(found) => setInto(found ?? into)} />}
      <Flags flags={flagsOf(state)} first={FIRST_FLAGS} />
      {!run.inPlace && (
        <Segments
          label="Where to"
          value={target}
          options={{ folder: 'Into your folder', branch: 'As a commit on a new branch' }}
          onChange={setTarget}
        />
      )}
      {target === 'branch' ? (
        <TextField label="Branch" hint="Your checkout is left alone." value={branch} onChange={setBranch} />
      ) : (
        <p className="muted">
          It is merged with {into ?? 'your folder'} as it is now. If there is a conflict, nothing is written.
        </p>
      )}
      <AfterAccepting state={state} />
      {error && <Notice tone="bad">{error}</Notice>}
      <div className="row">
        <strong className="grow">Files</strong>
        <Link onClick={() => setPicked(chosen.size > 0 ? new Set() : undefined)}>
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
            {note && <Badge>{note}</Badge>}
            {caution && <Badge tone="warn">{caution}</Badge>}
          </label>
        )}
      />
    </Dialog>
  );
}
