import { useMemo, useState } from 'react';
import { Virtuoso } from 'react-virtuoso';
import { plural } from '#shared/base/text';
import type { Conflict, Take } from '#shared/domain/changes';
import { Button, Link } from '../ui/Button.tsx';
import { Exact, ExactCode } from '../ui/Exact.tsx';
import { Segments } from '../ui/Fields.tsx';
import { Section } from '../ui/Notice.tsx';
import { blocksOf } from './blocks.ts';
import { Block } from './FileDiff.tsx';
import styles from './review.module.css';

const PAGE = 10;
const LINE_PX = 20;
const MAX_LINES = 11;
const PATCH_HEADER = 'diff --git a/file b/file\n--- a/file\n+++ b/file\n';

const TAKES: Record<Take, string> = { mine: 'Keep mine', run: 'Take the run’s', markers: 'Write conflict markers' };
const EFFECTS: Record<Take, string> = {
  mine: 'Yours stays as it is, and none of the run’s change to it is written.',
  run: 'Yours is replaced whole, so all your changes to it are lost.',
  markers: 'Both are merged. Where they disagree, both versions stand between markers for you to edit.',
};

/** By the `seen` of the conflict, so that a choice lapses when either side changes. */
export type Takes = Record<string, Take | undefined>;

function Sides({ conflict: { path, mine, run, hunks } }: { conflict: Conflict }) {
  const blocks = useMemo(() => (hunks ? blocksOf(PATCH_HEADER + hunks) : []), [hunks]);
  const lines = blocks.reduce((sum, { changes, content }) => sum + changes.length + (content ? 1.3 : 0), 0);
  return (
    <div className={styles.sides}>
      <header className="small">
        <p>
          <strong>Yours:</strong> <Exact>{mine}</Exact>
        </p>
        <p>
          <strong>The run’s:</strong> <Exact>{run}</Exact>
        </p>
      </header>
      {blocks.length > 0 && (
        <Virtuoso
          className="diff-pane"
          style={{ height: Math.min(lines, MAX_LINES) * LINE_PX }}
          role="group"
          aria-label={`Both sides of ${path}`}
          data={blocks}
          itemContent={(_, block) => <Block path={path} block={block} layout="split" />}
        />
      )}
    </div>
  );
}

export function Conflicts(props: { conflicts: Conflict[]; takes: Takes; onChange(takes: Takes): void }) {
  const { conflicts, takes, onChange } = props;
  const [shown, setShown] = useState(PAGE);
  const forAll = (take: Take) => (
    <Link
      key={take}
      onClick={() =>
        onChange({
          ...takes,
          ...Object.fromEntries(conflicts.flatMap((each) => (each.takes.includes(take) ? [[each.seen, take]] : []))),
        })
      }
    >
      {TAKES[take]} for all
    </Link>
  );
  return (
    <Section
      title={plural(conflicts.length, 'conflict')}
      aside={
        conflicts.length > 1 && (
          <div className="row small">
            {forAll('mine')}·{forAll('run')}
          </div>
        )
      }
    >
      {conflicts.slice(0, shown).map((conflict) => {
        const { path, oldPath, seen } = conflict;
        const take = takes[seen];
        return (
          <div key={path} className="card stack">
            <div className="wrap">
              <ExactCode className="grow">{oldPath ? `${oldPath} → ${path}` : path}</ExactCode>
              <Segments<string>
                label={`Conflict in ${path}`}
                value={take ?? ''}
                options={Object.fromEntries(conflict.takes.map((each) => [each, TAKES[each]]))}
                onChange={(chosen) => onChange({ ...takes, [seen]: chosen as Take })}
              />
            </div>
            <p className="muted small">{take ? EFFECTS[take] : 'Choose what to do with it.'}</p>
            <Sides conflict={conflict} />
          </div>
        );
      })}
      {conflicts.length > shown && (
        <Button onClick={() => setShown(shown + PAGE)}>Show more of {conflicts.length}</Button>
      )}
    </Section>
  );
}
