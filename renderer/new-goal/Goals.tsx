// The form's goal, or the list that it holds in the place of one.
import { plural } from '#shared/base/text';
import { parseList } from '#shared/lists/markdown';
import { itemFormsOf, itemsOf } from '../list/form.ts';
import { LeftOver, ListEditor } from '../list/Items.tsx';
import { OtherPlan } from '../plan/GoalPlan.tsx';
import { Link } from '../ui/Button.tsx';
import { AreaField } from '../ui/Fields.tsx';
import { edit, useDraft, useDraftFields } from './draft.ts';

export function Goals() {
  const { isList, list, objective, listedFrom } = useDraft();
  const bind = useDraftFields();
  const written = itemsOf(list).length;
  function makeList(): void {
    const items = itemFormsOf(parseList(objective));
    edit(written > 0 ? { isList: true } : { isList: true, list: { ...list, items }, listedFrom: objective });
  }
  if (isList)
    return (
      <section className="tight" aria-label="List">
        <div className="row">
          <h2 className="grow">List</h2>
          <span className="small">
            <Link onClick={() => edit({ isList: false })}>Back to one goal</Link>
          </span>
        </div>
        <p className="muted small">
          Each item starts from the last one that was proven. All share the checks and the caps below.
        </p>
        <LeftOver text={listedFrom} items={itemsOf(list)} />
        <ListEditor {...bind('list')} />
      </section>
    );
  return (
    <>
      <div className="tight">
        <AreaField
          label="Goal"
          placeholder="What should be true in the morning? Say what counts as evidence, and what must not change."
          rows={5}
          {...bind('objective')}
        />
        <p className="small">
          <Link onClick={makeList}>
            {written > 0 ? `Back to your list of ${plural(written, 'goal')}` : 'Make it a list'}
          </Link>
        </p>
      </div>
      <OtherPlan />
    </>
  );
}
