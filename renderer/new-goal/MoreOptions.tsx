import { type Budgets, DEFAULT_BUDGETS } from '#shared/domain/config';
import { InspectorSteps, OtherLimits } from '../profile/Limits.tsx';
import { Check, SelectField, TextField } from '../ui/Fields.tsx';
import { type Draft, useDraft, useDraftFields } from './draft.ts';

const BACKENDS = {
  auto: 'This system’s default',
  bubblewrap: 'bubblewrap (Linux)',
  seatbelt: 'Seatbelt (macOS)',
  docker: 'Docker',
};
const DIFFERENCES = {
  auto: 'bubblewrap on Linux, Seatbelt on macOS, Docker on Windows.',
  bubblewrap: 'Your own toolchains, and a localhost of its own.',
  seatbelt: 'It has no localhost of its own: only named services can be reached, unless you open it.',
  docker: 'Linux with the image’s own toolchains, so the setup command must install dependencies.',
};

/** The options are folded away and may come from an earlier run, so those that are not the usual ones are named. */
function unusualIn({ approvals, onRequest, mode, startTime, backend, image, limits, trim }: Draft): string {
  const { maxRounds: _rounds, endTime: _end, maxCost: _cost, inspectSteps, ...others } = limits;
  const isUsual = ([name, text]: [string, string]) => !text || Number(text) === DEFAULT_BUDGETS[name as keyof Budgets];
  const names = [
    approvals === 'auto' && 'the reviewer decides requests',
    onRequest === 'continue' && 'works on while a request waits',
    mode === 'fresh' && 'a fresh agent each round',
    !trim && 'no early trimming',
    startTime && 'a start time',
    backend !== 'auto' && BACKENDS[backend],
    image.trim() && 'a Docker image',
    !isUsual(['inspectSteps', inspectSteps]) && (Number(inspectSteps) ? 'the inspector’s steps' : 'no inspector'),
    !Object.entries(others).every(isUsual) && 'other limits',
  ];
  return names.filter(Boolean).join(', ');
}

export function MoreOptions() {
  const draft = useDraft();
  const { startTime, backend } = draft;
  const unusual = unusualIn(draft);
  const bind = useDraftFields();
  return (
    <details>
      <summary>More options{unusual && `: ${unusual}`}</summary>
      <div className="stack">
        <div className="columns">
          <SelectField
            label="Requests are decided by"
            options={{ manual: 'You', auto: 'The reviewer, or you if it is unsure' }}
            {...bind('approvals')}
          />
          <SelectField
            label="While a request waits"
            options={{ park: 'Stop at once', continue: 'Work on until the round ends' }}
            {...bind('onRequest')}
          />
        </div>
        <div className="columns">
          <SelectField
            label="Each round"
            options={{ continue: 'Continues the conversation', fresh: 'Starts a fresh agent' }}
            {...bind('mode')}
          />
          <TextField label="Start time" hint={!startTime && 'Otherwise now'} type="time" {...bind('startTime')} />
        </div>
        <div className="columns">
          <SelectField label="Sandbox" hint={DIFFERENCES[backend]} options={BACKENDS} {...bind('backend')} />
          <TextField label="Docker image" placeholder="Default" {...bind('image')} />
        </div>
        <OtherLimits {...bind('limits')} />
        <InspectorSteps {...bind('limits')} />
        <Check label="Trim old tool results early, to lower the bill" {...bind('trim')} />
      </div>
    </details>
  );
}
