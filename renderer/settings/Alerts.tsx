import type { Health } from '#shared/domain/boundary';
import type { Preferences, Webhook } from '#shared/domain/settings';
import { useDraft } from '../drafts.ts';
import { loadPreferences } from '../store.ts';
import { Command } from '../ui/Button.tsx';
import { binder, Check, SelectField, TextField } from '../ui/Fields.tsx';
import { HealthList, Section } from '../ui/Notice.tsx';
import { Save } from './Save.tsx';
import { useResult } from './useResult.ts';

const FORMATS = { json: 'Plain JSON', ntfy: 'ntfy', slack: 'Slack' };

export function Alerts({ preferences: { quietHours, webhook } }: { preferences: Preferences }) {
  // A webhook's address is its password.
  const [form, setForm, forget] = useDraft('secret/settings/alerts', {
    quiet: quietHours !== null,
    ...(quietHours ?? { from: '23:00', to: '07:00' }),
    url: '',
    format: 'json' as Webhook['format'],
  });
  const { quiet, from, to, url, format } = form;
  const bind = binder(form, setForm);
  const typed = url.trim() ? { webhook: { url: url.trim(), format } } : {};
  const [tested, setTested] = useResult<Health[]>([typed, webhook]);
  return (
    <>
      <Section title="On this computer">
        <p className="muted">You get one notification each time a run stops. Clicking it opens that run.</p>
        <Check label="Hold notifications until quiet hours end" {...bind('quiet')} />
        {quiet && (
          <div className="columns">
            <TextField label="Quiet from" type="time" {...bind('from')} />
            <TextField label="Quiet until" type="time" {...bind('to')} />
          </div>
        )}
      </Section>
      <Section title="On your phone">
        <p className="muted">
          A webhook gets the outcome and the folder’s name, also in quiet hours. It holds no code, and can approve
          nothing.
        </p>
        {webhook ? (
          <div className="card row">
            <p className="grow">
              Sending {FORMATS[webhook.format]} messages to <code>{webhook.host}</code>
            </p>
            <Command name="savePreferences" input={{ webhook: null }} onDone={loadPreferences}>
              Remove
            </Command>
          </div>
        ) : (
          <div className="columns">
            <TextField label="Webhook address" placeholder="https://" {...bind('url')} />
            <SelectField label="Format" options={FORMATS} {...bind('format')} />
          </div>
        )}
      </Section>
      <div className="row">
        <Save change={{ quietHours: quiet ? { from, to } : null, ...typed }} forget={forget} />
        <Command name="testAlerts" input={typed} onDone={setTested}>
          Send a test
        </Command>
      </div>
      {tested && <HealthList items={tested} />}
    </>
  );
}
