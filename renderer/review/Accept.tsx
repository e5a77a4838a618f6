import { Check } from 'lucide-react';
import { useState } from 'react';
import { Virtuoso } from 'react-virtuoso';
import type { Accepted, FileChange } from '#shared/changes';
import { standingOf } from '#shared/standing';
import { plural } from '#shared/text';
import { useQuery } from '../bridge.ts';
import type { DialogProps, Seen } from '../run/types.ts';
import { Button, Command } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Exact } from '../ui/Exact.tsx';
import { Segments, TextField } from '../ui/Fields.tsx';
import { Badge, Notice } from '../ui/Notice.tsx';
import { ChangeMark, HELD_BACK } from './FileTree.tsx';
import styles from './review.module.css';

const ROW_PX = 30;
const MAX_ROWS = 8;
const MAX_LEFT_NAMED = 10;

/** Only finished work is accepted in one click. `files` counts those in the diff. */
export function AcceptButtons({ seen: { run, state, at, open }, files }: { seen: Seen; files: number }) {
  const beyond = useQuery('beyondDiff', files > 0 || run.inPlace ? null : { runId: run.runId }, state.seq).value;
  const choose = (words: string) => <Button onClick={() => open('accept')}>{words}</Button>;
  if (files === 0) return beyond && beyond.outputs.length + beyond.undone.length > 0 && choose('Choose files…');
  if (run.inPlace) return choose('Commit to a branch…');
  if (standingOf(run) !== 'done') return choose(run.accepted ? 'Accept more…' : 'Accept so far…');
  return (
    <>
      <Command name="accept" input={at} look="primary" icon={Check}>
        Accept
      </Command>
      {choose('Choose files or a branch…')}
    </>
  );
}

export function AcceptedNote({ accepted: { written, left, ignored, branch, reminders } }: { accepted: Accepted }) {
  const files = plural(written.length, 'file');
  const named = left.slice(0, MAX_LEFT_NAMED).map(({ path, reason }) => `${path}: ${reason}`);
  return (
    <>
      <Notice tone="good">
        {[branch ? `Committed ${files} to the branch ${branch}.` : `Wrote ${files} to your folder.`, ...reminders].join(
          '\n',
        )}
      </Notice>
      {left.length > 0 && (
        <Notice tone="warn">{[`${plural(left.length, 'file')} stayed behind.`, ...named].join('\n')}</Notice>
      )}
      {ignored && (
        <Notice>{`${plural(ignored.length, 'ignored output')} stayed in the copy: ${ignored.slice(0, MAX_LEFT_NAMED).join(', ')}`}</Notice>
      )}
    </>
  );
}

/** One with a caution is taken only if the person picks it. */
type Choice = Pick<FileChange, 'path' | 'status'> & { note?: string; caution?: string };

const choiceOf = (
  { path, status, heldBack }: Pick<FileChange, 'path' | 'status' | 'heldBack'>,
  note?: string,
): Choice => ({
  path,
  status,
  note,
  caution: heldBack && HELD_BACK[heldBack],
});

export function AcceptDialog({ seen: { run, at }, onClose }: DialogProps) {
  const { runId } = at;
  const changes = useQuery('changes', { runId });
  const beyond = useQuery('beyondDiff', run.inPlace ? null : { runId });
  const [target, setTarget] = useState<'folder' | 'branch'>(run.inPlace ? 'branch' : 'folder');
  const [branch, setBranch] = useState(`nightjar/${runId}`);
  const [picked, setPicked] = useState<Set<string>>();
  const { outputs = [], undone = [] } = beyond.value ?? {};
  const isOutput = new Set(outputs);
  const files = [
    // A branch begins where the run did, so it has nothing to undo.
    ...(target === 'folder' ? undone.map((change) => choiceOf(change, 'Undone since you accepted')) : []),
    ...(changes.value ?? []).filter(({ path }) => !isOutput.has(path)).map((change) => choiceOf(change)),
    ...outputs.map((path): Choice => ({ path, status: 'added', caution: 'Ignored or very large' })),
  ];
  const chosen = new Set(files.filter(({ path, caution }) => picked?.has(path) ?? !caution).map(({ path }) => path));
  function toggle(path: string): void {
    const next = new Set(chosen);
    if (!next.delete(path)) next.add(path);
    setPicked(next);
  }
  const input = { ...at, paths: [...chosen], branch: target === 'branch' ? branch : undefined };
  const action = (
    <Command
      name="accept"
      input={chosen.size > 0 && (beyond.value || beyond.error || run.inPlace) ? input : null}
      look="primary"
      onDone={onClose}
    >
      Accept {plural(chosen.size, 'file')}
    </Command>
  );
  const error = changes.error ?? beyond.error;
  return (
    <Dialog title="Accept the work" onClose={onClose} actions={action}>
      {!run.inPlace && (
        <div>
          <Segments
            label="Where to"
            value={target}
            options={{ folder: 'Into your folder', branch: 'As a commit on a new branch' }}
            onChange={setTarget}
          />
        </div>
      )}
      {target === 'branch' ? (
        <TextField label="Branch" hint="Your checkout is left alone." value={branch} onChange={setBranch} />
      ) : (
        <p className="muted">It is merged with your folder as it is now. If there is a conflict, nothing is written.</p>
      )}
      {error && <Notice tone="bad">{error}</Notice>}
      <div className="row">
        <strong className="grow">Files</strong>
        <button type="button" className="link" onClick={() => setPicked(chosen.size > 0 ? new Set() : undefined)}>
          {chosen.size > 0 ? 'Choose none' : 'Choose all'}
        </button>
      </div>
      <Virtuoso
        className={styles.choices}
        style={{ height: Math.min(files.length, MAX_ROWS) * ROW_PX + 2 }}
        fixedItemHeight={ROW_PX}
        data={files}
        itemContent={(_, { path, status, note, caution }) => (
          <label className={`row ${styles.choice}`} title={path}>
            <input type="checkbox" checked={chosen.has(path)} onChange={() => toggle(path)} />
            <ChangeMark change={{ status }} />
            <code className="grow clip">
              <Exact>{path}</Exact>
            </code>
            {note && <Badge>{note}</Badge>}
            {caution && <Badge tone="warn">{caution}</Badge>}
          </label>
        )}
      />
    </Dialog>
  );
}
