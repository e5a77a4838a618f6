import { type CheckRecord, passed } from '#shared/log/state';
import { describe } from '#shared/words/event';
import { useQuery } from '../bridge.ts';
import type { Seen } from '../run/types.ts';
import { Command } from '../ui/Button.tsx';
import { Badge, Detail, Notice, Point, Section } from '../ui/Notice.tsx';
import styles from './review.module.css';

const MAX_CITATIONS = 200;

function Result({ check, seen }: { check?: CheckRecord; seen: Seen }) {
  if (!check) return <span className="muted">Not run</span>;
  const words = check.timedOut ? 'Timed out' : passed(check) ? 'Passed' : `Failed, exit ${check.exitCode}`;
  return (
    <button type="button" title="Show its output" onClick={() => seen.showEvent(check.seq)}>
      <Badge tone={check.stale ? 'plain' : passed(check) ? 'good' : 'bad'}>
        {check.stale ? `${words}, stale` : words}
      </Badge>
    </button>
  );
}

function Checks({ seen, commands }: { seen: Seen; commands: string[] }) {
  const { runBaseline, baseline, checks, originals, start, goalStart } = seen.state;
  const columns = Object.entries({
    Before: runBaseline,
    ...(goalStart !== start && { 'Before this goal': baseline }),
    [checks.some(({ delivery }) => delivery) && !seen.state.inPlace ? 'As delivered' : 'Now']: checks,
    ...(originals.length > 0 && { 'With the original tests': originals }),
  });
  return (
    <div>
      <table className={styles.table}>
        <thead>
          <tr>
            <th>Check, run by Nightjar</th>
            {columns.map(([name]) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {commands.map((command) => (
            <tr key={command}>
              <td className="mono">{command}</td>
              {columns.map(([name, results]) => (
                <td key={name}>
                  <Result seen={seen} check={results.find((check) => check.command === command)} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface Props {
  seen: Seen;
  showDiff(): void;
}

function Criteria({ seen: { state, run, showEvent }, showDiff }: Props) {
  const { runId, verdict } = state;
  const seqs = [...new Set(verdict?.criteria.flatMap(({ evidence }) => evidence))].slice(0, MAX_CITATIONS);
  const cited = useQuery('events', { runId, seqs }).value;
  if (!verdict || (verdict.verdict === 'ERROR' && verdict.reason === run.stopped?.detail))
    return <p className="muted">There is no verdict yet.</p>;
  const citation = (seq: number) => {
    const event = cited?.find((found) => found.seq === seq);
    // The diff has no event of its own, so the judge cites the checkpoint that it leads to.
    const isDiff = event?.type === 'workspace/checkpoint' || event?.type === 'workspace/ready';
    // A cited flags event stands for all the run's flags, so its own description would mislead.
    const whole = isDiff ? 'The diff' : event?.type === 'workspace/flags' && 'The flags';
    const { title, text } = event && !whole ? describe(event) : { title: whole || `Event ${seq}`, text: '' };
    return (
      <button
        key={seq}
        type="button"
        className={`row small ${styles.cite}`}
        onClick={() => (isDiff ? showDiff() : showEvent(seq))}
      >
        <span className="fixed muted">{title}</span>
        {text && <code className="clip small">{text.slice(0, 70)}</code>}
      </button>
    );
  };
  return (
    <>
      {(verdict.reason !== run.stopped?.detail || verdict.criteria.length === 0) && (
        <div>
          <strong>Latest verdict</strong>
          <Detail text={verdict.reason} />
        </div>
      )}
      {verdict.criteria.length > 0 && (
        <ul className="stack">
          {verdict.criteria.map(({ criterion, met, evidence }) => (
            <Point key={criterion} tone={met ? 'good' : 'bad'} says={met ? 'Met' : 'Not met'}>
              <strong>{criterion}</strong>
              <div className="wrap">
                {evidence.length > 0 ? evidence.map(citation) : <span className="muted">No evidence was cited.</span>}
              </div>
            </Point>
          ))}
        </ul>
      )}
    </>
  );
}

export function Proof({ seen, showDiff }: Props) {
  const { state, run, at, settled } = seen;
  const goal = state.goal ?? state.lastGoal;
  if (!goal) return null;
  const again = settled && !run.discarded && state.goal && goal.checks.length > 0 && (
    <Command name="recheck" input={at} look="quiet">
      Run the checks again
    </Command>
  );
  // The heading of the screen already holds a short goal whole.
  const long = goal.objective.length > 60 || goal.objective.includes('\n') || goal.personsWording;
  return (
    <Section title="Proof" aside={again}>
      {state.verdict && state.verdict.checkpoint !== state.head && (
        <Notice tone="warn">The files have changed since this verdict.</Notice>
      )}
      <div className="list roomy">
        {goal.personsWording && (
          <p className="lines">
            <span className="muted">You wrote: </span>
            {goal.personsWording}
          </p>
        )}
        {long && (
          <p className="lines">
            <span className="muted">{goal.personsWording ? 'The model’s wording: ' : 'Your goal: '}</span>
            {goal.objective}
          </p>
        )}
        <Criteria seen={seen} showDiff={showDiff} />
        {goal.checks.length > 0 && <Checks seen={seen} commands={goal.checks} />}
      </div>
    </Section>
  );
}
