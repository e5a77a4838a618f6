import { CircleCheck, CircleDashed, CircleHelp, CircleX, UserCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { criterionName } from '#shared/domain/verdict';
import { checklistOf, type Item } from '#shared/log/checklist';
import type { RunState } from '#shared/log/state';
import { MARKS, tallyWords } from '#shared/words/proof';
import type { Seen } from '../run/types.ts';
import { Exact } from '../ui/Exact.tsx';
import { Badge, Point } from '../ui/Notice.tsx';
import { Citations, CitedImages, useCited } from './Citations.tsx';
import styles from './proof.module.css';

const ICONS = {
  met: CircleCheck,
  confirmed: UserCheck,
  'not-met': CircleX,
  unverified: CircleHelp,
  open: CircleDashed,
};

/** A mark from an earlier verdict keeps its shape, and loses its colour. */
export function Marked({
  mark,
  isEarlier,
  children,
}: Pick<Item, 'mark'> & { isEarlier?: boolean; children: ReactNode }) {
  return (
    <Point tone={isEarlier ? 'plain' : MARKS[mark].tone} icon={ICONS[mark]} says={MARKS[mark].words}>
      {children}
    </Point>
  );
}

export function Checklist({ seen, showDiff }: { seen: Seen; showDiff(): void }) {
  const checklist = checklistOf(seen.state);
  const { items, isEarlier } = checklist;
  const cited = useCited(seen.state.runId, items);
  if (items.length === 0) return null;
  return (
    <section className="tight" aria-label="Criteria">
      <p className="muted small">Criteria: {tallyWords(checklist)}</p>
      <ul className={`tight ${styles.criteria}`}>
        {items.map(({ mark, evidence, ...item }, index) => (
          <Marked key={index} mark={mark} isEarlier={isEarlier}>
            <div className="wrap">
              <strong>
                <Exact>{criterionName(item)}</Exact>
              </strong>
              {(mark === 'unverified' || mark === 'confirmed') && (
                <span aria-hidden>
                  <Badge tone={mark === 'unverified' && !isEarlier ? 'warn' : 'plain'}>{MARKS[mark].words}</Badge>
                </span>
              )}
              <Citations seen={seen} events={cited(evidence)} showDiff={showDiff} />
            </div>
            <CitedImages seen={seen} events={cited(evidence)} />
          </Marked>
        ))}
      </ul>
    </section>
  );
}

/** Beside the feed of a run that works. */
export function ShortChecklist({ state }: { state: RunState }) {
  const checklist = checklistOf(state);
  if (checklist.items.length === 0) return null;
  return (
    <section className="tight" aria-label="Criteria">
      <h2>Criteria</h2>
      <p className="muted small">{tallyWords(checklist)}</p>
      <ul className="tight small">
        {checklist.items.map((item, index) => (
          <Marked key={index} mark={item.mark} isEarlier={checklist.isEarlier}>
            {criterionName(item)}
          </Marked>
        ))}
      </ul>
    </section>
  );
}
