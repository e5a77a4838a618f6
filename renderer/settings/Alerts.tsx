import { useState } from 'react';
import type { Health } from '#shared/domain/boundary';
import type { Preferences, Webhook } from '#shared/domain/settings';
import { loadPreferences } from '../store.ts';
import { Command } from '../ui/Button.tsx';
import { binder, Check, SelectField, TextField } from '../ui/Fields.tsx';
import { HealthList, Section } from '../ui/Notice.tsx';
import { Save } from './Save.tsx';

const FORMATS = { json: 'Plain JSON', ntfy: 'ntfy', slack: 'Slack' };

export function Alerts({ preferences: { quietHours, webhook } }: { preferences: Preferences }) {
  const [quiet, setQuiet] = useState(quietHours !== null);
  const [hours, setHours] = useState(quietHours ?? { from: '23:00', to: '07:00' });
  const bindHours = binder(hours, setHours);
  const [url, setUrl] = useState('');
  const [format, setFormat] = useState<Webhook['format']>('json');
  const [tested, setTested] = useState<Health[]>();
  const typed = url.trim() ? { webhook: { url: url.trim(), format } } : {};
  return (
    <>
      <Section title="On this computer">
        <p className="muted">You get one notification each time a run stops. Clicking it opens that run.</p>
        <Check label="Hold notifications until quiet hours end" value={quiet} onChange={setQuiet} />
        {quiet && (
          <div className="columns">
            <TextField label="Quiet from" type="time" {...bindHours('from')} />
            <TextField label="Quiet until" type="time" {...bindHours('to')} />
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
            <TextField label="Webhook address" placeholder="https://" value={url} onChange={setUrl} />
            <SelectField label="Format" value={format} onChange={setFormat} options={FORMATS} />
          </div>
        )}
      </Section>
      <div className="row">
        <Save change={{ quietHours: quiet ? hours : null, ...typed }} onDone={() => setUrl('')} />
        <Command name="testAlerts" input={typed} onDone={setTested}>
          Send a test
        </Command>
      </div>
      {tested && <HealthList items={tested} />}
    </>
  );
}
