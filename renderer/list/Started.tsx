// The items that have a run.
import { plural } from '#shared/base/text';
import { itemTitle } from '#shared/words/list';
import { isAccepted, type StartedItem } from '#shared/words/open-runs';
import { reasonOf, standingOf } from '#shared/words/standing';
import { duration, spent } from '../format.ts';
import home from '../home/home.module.css';
import { go } from '../store.ts';
import { Button } from '../ui/Button.tsx';
import { Badge, Section, withCode } from '../ui/Notice.tsx';
import { StatusIcon } from '../ui/Status.tsx';

function outcomeOf(item: StartedItem): string {
  const { run, inFolder, onBranches } = item;
  const places = [inFolder && 'in your folder', ...onBranches.map((branch) => `on ${branch}`)].filter(Boolean);
  if (isAccepted(item)) return `${run.partlyAccepted ? 'Partly accepted' : 'Accepted'} ${places.join(' and ')}`;
  const { words, namesFlags } = standingOf(run);
  return [namesFlags ? 'Done' : words, reasonOf(run)].filter(Boolean).join(' · ');
}

function Row({ item }: { item: StartedItem }) {
  const { run, number } = item;
  const open = () => go(`run/${run.runId}`);
  const { group } = standingOf(run);
  const action = run.pending > 0 ? 'Decide' : group === 'done' ? 'Review' : group === 'going' ? 'Watch' : 'Open';
  return (
    <li className={`row hoverable ${home.run}`}>
      <StatusIcon run={run} />
      <div className="grow">
        <button type="button" className={`clip ${home.title}`} onClick={open}>
          {number}. {itemTitle(item)}
        </button>
        <p className="muted clip">{withCode(outcomeOf(item))}</p>
      </div>
      {run.flags > 0 && <Badge tone="warn">{plural(run.flags, 'flag')}</Badge>}
      <div className={`fixed muted small ${home.facts}`}>
        <p>{duration(item.workedMs)}</p>
        <p>{spent(run.usage)}</p>
      </div>
      <Button
        look={group === 'needs-you' ? 'primary' : undefined}
        aria-label={`${action} item ${number}`}
        onClick={open}
      >
        {action}
      </Button>
    </li>
  );
}

export function Started({ title, items }: { title: string; items: StartedItem[] }) {
  if (items.length === 0) return null;
  return (
    <Section title={title}>
      <ol className="list">
        {items.map((item) => (
          <Row key={item.id} item={item} />
        ))}
      </ol>
    </Section>
  );
}
