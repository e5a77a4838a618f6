import { useMemo, useState } from 'react';
import { plural } from '#shared/base/text';
import type { FileChange } from '#shared/domain/changes';
import { nameOf, type RoundName, recordOf, roundWords } from '#shared/log/rounds';
import { endOf } from '#shared/log/state';
import { useQuery } from '../bridge.ts';
import type { Seen } from '../run/types.ts';
import { Button } from '../ui/Button.tsx';
import { ExactCode } from '../ui/Exact.tsx';
import { Segments } from '../ui/Fields.tsx';
import { Badge, Notice, Section } from '../ui/Notice.tsx';
import { useComments } from './comments.ts';
import { FileDiff } from './FileDiff.tsx';
import { ChangeMark, FileTree, HELD_BACK, LineCounts, NODE_PX, nodesOf } from './FileTree.tsx';
import styles from './review.module.css';

const NONE: FileChange[] = [];
const LINE_PX = 20;

export interface Selection {
  round?: RoundName;
  path?: string;
}

interface Props {
  seen: Seen;
  ofRun: { value?: FileChange[]; error?: string };
  /** The files that conflict with the person's folder. */
  conflicts: string[];
  selection: Selection;
  onSelect(selection: Selection): void;
}

export function Changes({ seen: { state, run, settled, open }, ofRun, conflicts, selection, onSelect }: Props) {
  const { runId, head, fileFlags: flags, roundRecords } = state;
  const { path } = selection;
  const shown = selection.round ? recordOf(state, selection.round) : undefined;
  const round = shown && nameOf(state, shown);
  const { from, to } = shown ?? { from: state.start, to: endOf(state) };
  const ended = roundRecords.filter((record) => record.to).map((record) => ({ record, name: nameOf(state, record) }));
  const conflicting = new Set(conflicts);
  const [layout, setLayout] = useState<'unified' | 'split'>('unified');
  const ofRound = useQuery('changes', round ? { runId, round } : null, head);
  const { value: changes = NONE, error } = round ? ofRound : ofRun;
  const nodes = useMemo(() => nodesOf(changes), [changes]);
  const change = changes.find((file) => file.path === path) ?? nodes.find((node) => node.change)?.change;
  const sum = (field: 'added' | 'removed') => changes.reduce((total, file) => total + file[field], 0);
  // The same height for every file, so that the page does not jump; and no taller than a small change needs.
  const longest = changes.reduce((most, file) => Math.max(most, file.added + file.removed), 0);
  const height = Math.max(nodes.length * NODE_PX + 2, (longest * 1.5 + 10) * LINE_PX);

  const isOutOfDate = !round && (state.inTurn || run.damage);
  const comments = useComments(runId).filter(({ text }) => text.trim()).length;
  const controls = (
    <>
      {comments > 0 && settled && !state.discarded && (
        <Button look="primary" onClick={() => open('send-back')}>
          Send back {plural(comments, 'comment')}…
        </Button>
      )}
      {change && <span className="muted small">{plural(changes.length, 'file')}</span>}
      {change && <LineCounts binary={false} added={sum('added')} removed={sum('removed')} />}
      <select
        className={styles.scope}
        aria-label="Changes of"
        value={round ?? ''}
        onChange={(event) =>
          onSelect({ path, round: ended.find(({ name }) => `${name}` === event.target.value)?.name })
        }
      >
        <option value="">The whole run</option>
        {ended.map(({ record, name }) => (
          <option key={name} value={name}>
            {roundWords(state, record)}
          </option>
        ))}
      </select>
      <Segments label="Layout" value={layout} options={{ unified: 'Unified', split: 'Split' }} onChange={setLayout} />
    </>
  );
  return (
    <Section title="Changes" aside={(change || roundRecords.length > 1 || round) && controls}>
      {error && <Notice tone="bad">{error}</Notice>}
      {isOutOfDate && <Notice>Changes since the latest checkpoint are not shown here.</Notice>}
      {!error && !change && !isOutOfDate && (
        <p className="card muted">{changes === NONE && head ? 'Comparing…' : 'No file has changed.'}</p>
      )}
      {change && (
        <div className={styles.browser} style={{ height }}>
          <FileTree
            nodes={nodes}
            flagged={new Set(flags.map((flag) => flag.path))}
            conflicting={conflicting}
            current={change.path}
            onPick={(path) => onSelect({ round, path })}
          />
          <div className="flex-column">
            <div className={`row ${styles.path}`}>
              <ChangeMark status={change.status} />
              <ExactCode className="grow">
                {change.oldPath ? `${change.oldPath} → ${change.path}` : change.path}
              </ExactCode>
              {conflicting.has(change.path) && <Badge tone="bad">Conflicts with your folder</Badge>}
              {change.heldBack && <Badge tone="warn">{HELD_BACK[change.heldBack]}: accepted only by name</Badge>}
              <LineCounts {...change} />
            </div>
            <FileDiff
              key={`${round} ${change.path}`}
              runId={runId}
              round={round}
              change={change}
              layout={layout}
              from={from}
              to={to}
            />
          </div>
        </div>
      )}
    </Section>
  );
}
