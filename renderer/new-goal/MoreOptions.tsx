import { OtherLimits } from '../profile/Limits.tsx';
import { SelectField, TextField } from '../ui/Fields.tsx';
import { useDraft, useDraftFields } from './draft.ts';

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

export function MoreOptions() {
  const { startTime, backend } = useDraft();
  const bind = useDraftFields();
  return (
    <details>
      <summary>More options</summary>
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
      </div>
    </details>
  );
}
