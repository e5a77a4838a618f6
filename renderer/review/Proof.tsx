import { type CheckRecord, passed } from '#shared/log/state';
import type { Seen } from '../run/types.ts';
import { Command } from '../ui/Button.tsx';
import { Badge, Detail, Notice, Section } from '../ui/Notice.tsx';
import { Checklist } from './Checklist.tsx';
import { HiddenTests } from './HiddenTests.tsx';
import { Inspection, OldSource } from './Inspection.tsx';
import styles from './review.module.css';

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

/** The outcome may have said it already. */
function Reason({ seen: { state, run } }: { seen: Seen }) {
  const { verdict } = state;
  const isSaid = verdict?.reason === run.cause?.detail;
  if (!verdict || (verdict.verdict === 'ERROR' && isSaid)) return <p className="muted">There is no verdict yet.</p>;
  if (verdict.confirmed || (isSaid && verdict.criteria.length > 0)) return null;
  return (
    <div>
      <strong>Latest verdict</strong>
      <Detail text={verdict.reason} />
    </div>
  );
}

export function Proof({ seen, showDiff }: { seen: Seen; showDiff(): void }) {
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
        <Reason seen={seen} />
        <Checklist seen={seen} showDiff={showDiff} />
        {goal.checks.length > 0 && <Checks seen={seen} commands={goal.checks} />}
        <div className="tight">
          <OldSource seen={seen} />
          <HiddenTests seen={seen} />
          <Inspection seen={seen} />
        </div>
      </div>
    </Section>
  );
}
