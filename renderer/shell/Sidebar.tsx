import { type LucideIcon, Plus, Settings2, Sunrise } from 'lucide-react';
import { memo } from 'react';
import type { RunSummary } from '#shared/api/view';
import type { Route } from '#shared/api/window';
import { mostUrgentFirst } from '#shared/words/open-runs';
import { folderName, standingOf } from '#shared/words/standing';
import logo from '../../assets/icon.svg';
import { go, useStore } from '../store.ts';
import { Button, Link } from '../ui/Button.tsx';
import { Badge } from '../ui/Notice.tsx';
import { StatusIcon } from '../ui/Status.tsx';
import styles from './shell.module.css';

const MAX_RUNS = 30;

const RunLink = memo(({ run, current }: { run: RunSummary; current: boolean }) => (
  <li>
    <button type="button" className={styles.run} aria-current={current} onClick={() => go(`run/${run.runId}`)}>
      <StatusIcon run={run} />
      <span className="grow">
        <span className="clip">{run.title || run.runId}</span>
        <span className="clip muted small">
          {standingOf(run).words} · {folderName(run.origin)}
        </span>
      </span>
    </button>
  </li>
));

export function Sidebar() {
  const route = useStore((store) => store.route);
  const runs = useStore((store) => store.runs) ?? [];
  const isCurrent = (run: RunSummary) => route === `run/${run.runId}`;
  const open = mostUrgentFirst(runs.filter((run) => standingOf(run).group !== 'closed' || isCurrent(run)));
  const listed = open.filter(
    (run, index) => index < MAX_RUNS || isCurrent(run) || standingOf(run).group === 'needs-you',
  );
  const waiting = runs.filter((run) => standingOf(run).wantsAttention).length;
  const link = (to: Route, icon: LucideIcon, words: string) => (
    <Button look="item" icon={icon} aria-current={route.split('/')[0] === to.split('/')[0]} onClick={() => go(to)}>
      {words}
    </Button>
  );
  return (
    <nav className={`flex-column ${styles.side}`} aria-label="Nightjar">
      <p className={`row ${styles.brand}`}>
        <img src={logo} alt="" width={26} height={26} />
        Nightjar
      </p>
      <div className={styles.home}>
        {link('home', Sunrise, 'Home')}
        {waiting > 0 && (
          <Badge tone="warn">
            {waiting}
            <span className="unseen"> waiting for you</span>
          </Badge>
        )}
      </div>
      {link('new', Plus, 'New goal')}
      {open.length > 0 && <p className={`muted small ${styles.heading}`}>Open runs</p>}
      <ul className="scroll">
        {listed.map((run) => (
          <RunLink key={run.runId} run={run} current={isCurrent(run)} />
        ))}
        {listed.length < open.length && (
          <li className={`small ${styles.more}`}>
            <Link onClick={() => go('home')}>{open.length - listed.length} more on Home</Link>
          </li>
        )}
      </ul>
      {link('settings/models', Settings2, 'Settings')}
    </nav>
  );
}
