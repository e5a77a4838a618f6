import type { HiddenTrial } from '#shared/api/view';
import { plural } from '#shared/base/text';
import { doubtAbout } from '#shared/words/rehearsal';
import { stripColours } from '../format.ts';
import { Link } from '../ui/Button.tsx';
import { Exact, ExactCode, hidesNothing } from '../ui/Exact.tsx';
import { binder } from '../ui/Fields.tsx';
import { Badge, Notice, Point, Section } from '../ui/Notice.tsx';
import { Add, ExactField, Remove } from './ExactField.tsx';
import type { PlanForm } from './form.ts';
import styles from './plan.module.css';

type Hidden = PlanForm['hidden'];

const outcomeOf = (failed?: boolean) =>
  failed
    ? ({ tone: 'good', words: 'Fails on the old code' } as const)
    : ({ tone: 'warn', words: failed === false ? 'Passes already' : 'Not named in the output' } as const);

function Trial({ trial, command }: { trial: HiddenTrial; command: string }) {
  const doubt = doubtAbout(trial, { command })?.text;
  return (
    <>
      <Notice tone={doubt ? 'warn' : 'good'}>{doubt ?? 'They fail on the old code, as they should.'}</Notice>
      <div className="tight">
        <p className="muted">
          {trial.tests.length > 0
            ? 'The worker may be told these names when a test fails, and nothing else of them.'
            : 'No names were found in the files, so the worker will hear only that they failed.'}
        </p>
        {trial.tests.length > 0 && (
          <ul className="list">
            {trial.tests.map(({ name, failed }, index) => {
              const { tone, words } = outcomeOf(failed);
              return (
                <Point key={index} tone={tone}>
                  <div className="row">
                    <span className="grow">
                      <Exact>{name}</Exact>
                    </span>
                    <span className="fixed muted small">{words}</span>
                  </div>
                </Point>
              );
            })}
          </ul>
        )}
      </div>
      <details open={Boolean(doubt)}>
        <summary>Their output on the old code, exit {trial.exitCode}</summary>
        <pre>
          <Exact>{stripColours(trial.output).replaceAll('\r\n', '\n').trim() || 'There was none.'}</Exact>
        </pre>
      </details>
    </>
  );
}

function Files({ value: files, onChange }: { value: Hidden['files']; onChange(files: Hidden['files']): void }) {
  return (
    <div className="tight">
      <h3>Files</h3>
      {files.map((file, index) => {
        const bind = binder(file, (edited) => onChange(files.with(index, edited)));
        return (
          <details key={index} open>
            <summary>
              <ExactCode>{file.path || 'A new file'}</ExactCode> ·{' '}
              {plural(file.text.trimEnd().split('\n').length, 'line')}{' '}
              {!hidesNothing(file.text) && <Badge tone="warn">Has hidden characters</Badge>}
            </summary>
            <div className="tight">
              <div className={styles.item}>
                <ExactField
                  label={`Path of file ${index + 1}`}
                  placeholder="Its path"
                  className="mono"
                  {...bind('path')}
                />
                <Remove what={`file ${index + 1}`} onClick={() => onChange(files.toSpliced(index, 1))} />
              </div>
              <ExactField
                label={`Text of file ${index + 1}`}
                placeholder="Its text"
                className="mono"
                {...bind('text')}
              />
            </div>
          </details>
        );
      })}
      <Add onClick={() => onChange([...files, { path: '', text: '' }])}>Add a file</Add>
    </div>
  );
}

/** `trial` is absent until they have been tried as they stand. */
export function HiddenTests(props: { value: Hidden; onChange(value: Hidden): void; trial?: HiddenTrial }) {
  const { value, onChange, trial } = props;
  const { used, files } = value;
  const bind = binder(value, onChange);
  const toggle = () => onChange({ ...value, used: !used, files: files.length ? files : [{ path: '', text: '' }] });
  const words = used ? 'Leave them out' : files.length > 0 ? 'Put them back' : 'Write some';
  return (
    <Section title="Hidden tests" card aside={<Link onClick={toggle}>{words}</Link>}>
      <p className="muted">
        {used
          ? 'The worker never sees them. They are laid over its work only to run, and must pass.'
          : 'This run has none. They are tests that the worker never sees, so it cannot write its answer for them.'}
      </p>
      {used && (
        <>
          {trial ? (
            <Trial trial={trial} command={value.command} />
          ) : (
            <Notice tone="warn">They have not been tried as they stand.</Notice>
          )}
          <div className="tight">
            <h3>Command</h3>
            <ExactField label="Command of the hidden tests" className="mono" {...bind('command')} />
          </div>
          <Files {...bind('files')} />
        </>
      )}
    </Section>
  );
}
