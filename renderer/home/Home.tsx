import { Plus } from 'lucide-react';
import { memo, useState } from 'react';
import type { RunSummary } from '#shared/api/view';
import { plural } from '#shared/base/text';
import type { Preferences } from '#shared/domain/settings';
import { folderName, type Group, reasonOf, standingOf } from '#shared/words/standing';
import { spent, when } from '../format.ts';
import { Demo } from '../plan/DemoPlan.tsx';
import { Pause, Resume } from '../run/Resume.tsx';
import { go, useStore } from '../store.ts';
import { Button, Link } from '../ui/Button.tsx';
import { Badge, Section, withCode } from '../ui/Notice.tsx';
import { StatusIcon } from '../ui/Status.tsx';
import styles from './home.module.css';
import { Welcome } from './Welcome.tsx';

const GROUPS: [Group, title: string, counted: (count: number) => string][] = [
  ['needs-you', 'Needs you', (count) => `${count} ${count === 1 ? 'needs' : 'need'} you`],
  ['done', 'Done', (count) => `${count} done`],
  ['stopped', 'Stopped', (count) => `${count} stopped`],
  ['going', 'Still going', (count) => `${count} still going`],
  ['closed', 'Earlier', () => ''],
];
const FIRST_ROWS = 6;
const MORE_ROWS = 50;

function NextAction({ run }: { run: RunSummary }) {
  const { group, next } = standingOf(run);
  const open = () => go(`run/${run.runId}`);
  if (group === 'going') return <Pause run={run} />;
  if (group === 'closed') return null;
  if (group === 'stopped')
    return next?.action === 'resume' && !next.mustBeMended ? (
      <Resume run={run} />
    ) : (
      <Button onClick={open}>Open</Button>
    );
  return (
    <Button look="primary" onClick={open}>
      {next?.action === 'resume' ? 'Answer' : run.pending > 0 ? 'Decide' : 'Review'}
    </Button>
  );
}

/** Where there is too little room, the reason gives way first and then the folder's name, but never the status. */
function About({ run }: { run: RunSummary }) {
  const { words, namesFlags } = standingOf(run);
  const reason = reasonOf(run);
  return (
    <p className={`muted ${styles.about}`}>
      <span className={`clip ${styles.folder}`}>{folderName(run.origin)}</span>
      {!namesFlags && <span className="fixed"> · {words}</span>}
      {reason && <span className="grow clip"> · {withCode(reason)}</span>}
    </p>
  );
}

const Row = memo(({ run }: { run: RunSummary }) => (
  <li className={`row hoverable ${styles.run}`}>
    <StatusIcon run={run} />
    <div className="grow">
      <button type="button" className={`clip ${styles.title}`} onClick={() => go(`run/${run.runId}`)}>
        {run.title || run.runId}
      </button>
      <About run={run} />
    </div>
    {run.flags > 0 && standingOf(run).group !== 'closed' && <Badge tone="warn">{plural(run.flags, 'flag')}</Badge>}
    <div className={`fixed muted small ${styles.facts}`}>
      <p>{when(run.stopped?.time ?? run.updatedAt)}</p>
      <p>
        {plural(run.rounds, 'round')} · {spent(run.usage)}
      </p>
    </div>
    <NextAction run={run} />
  </li>
));

function RunList({ title, runs }: { title: string; runs: RunSummary[] }) {
  const [shown, setShown] = useState(FIRST_ROWS);
  if (runs.length === 0) return null;
  const more = runs.length > shown && (
    <Link onClick={() => setShown(shown + MORE_ROWS)}>Show more of {runs.length}</Link>
  );
  return (
    <Section title={title} aside={more}>
      <ul className="list">
        {runs.slice(0, shown).map((run) => (
          <Row key={run.runId} run={run} />
        ))}
      </ul>
    </Section>
  );
}

export function Home({ preferences }: { preferences: Preferences }) {
  const runs = useStore((store) => store.runs);
  if (!runs) return null;
  const groups = GROUPS.map(([standing, title, counted]) => {
    const members = runs.filter((run) => standingOf(run).group === standing);
    const flagged = standing === 'done' ? members.filter((run) => run.flags > 0).length : 0;
    const words = counted(members.length) + (flagged > 0 ? ` (${flagged} flagged)` : '');
    return { title, members, words: members.length > 0 && words };
  });
  const headline = groups.flatMap(({ words }) => words || []).join(' · ');
  return (
    <div className="scroll">
      {runs.length === 0 ? (
        <Welcome connected={Boolean(preferences.models)} />
      ) : (
        <div className="page">
          <header className="row">
            <div className="grow">
              <h1>While you were away</h1>
              <p className="muted">{headline || 'Nothing needs you.'}</p>
            </div>
            {!preferences.models && <Demo />}
            {preferences.models ? (
              <Button icon={Plus} onClick={() => go('new')}>
                New goal
              </Button>
            ) : (
              <Button look="primary" onClick={() => go('settings/models')}>
                Connect a model
              </Button>
            )}
          </header>
          {groups.map(({ title, members }) => (
            <RunList key={title} title={title} runs={members} />
          ))}
        </div>
      )}
    </div>
  );
}
