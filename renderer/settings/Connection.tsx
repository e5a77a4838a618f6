import { useState } from 'react';
import type { KeyStatus } from '#shared/api/window';
import { plural } from '#shared/base/text';
import { defaultApi, presetAt, presets } from '#shared/domain/presets';
import { useQuery } from '../bridge.ts';
import { Command } from '../ui/Button.tsx';
import { SelectField, TextField } from '../ui/Fields.tsx';
import { Badge, Notice } from '../ui/Notice.tsx';
import type { ConnectionForm } from './role-form.ts';

const PROVIDERS = {
  ...Object.fromEntries(presets.map(({ id, name }) => [id, name])),
  other: 'Another compatible server',
};

function keyHint({ source, canStore }: KeyStatus, variable = 'OPENAI_API_KEY and OPENAI_BASE_URL'): string {
  if (source === 'keychain') return 'A key is saved, encrypted by this system’s keychain.';
  if (source === 'environment') return `The key is taken from your environment (${variable}).`;
  if (canStore) return 'It is encrypted by this system’s keychain, and sent only to this base URL.';
  const state = source === 'memory' ? 'your key is kept' : 'a key is kept';
  return `This system has no keychain, so ${state} in memory until Nightjar quits. To avoid typing it again, start Nightjar with ${variable} set.`;
}

export function Connection({
  value,
  onChange,
}: {
  value: ConnectionForm;
  onChange(change: Partial<ConnectionForm>): void;
}) {
  const { baseUrl, api, key, listed } = value;
  const preset = presetAt(baseUrl);
  const [changes, setChanges] = useState(0);
  const [failure, setFailure] = useState<string>();
  const { value: status, error } = useQuery('key', { baseUrl }, `${changes} ${key === ''}`);
  const hasKey = status && status.source !== 'none' && status.source !== 'lost';

  function moveTo(address: string, typedKey: string): void {
    setFailure(undefined);
    onChange({ baseUrl: address, api: defaultApi(address), key: typedKey, listed: undefined });
  }
  return (
    <div className="stack">
      <div className="columns">
        <SelectField<string>
          label="Provider"
          value={preset?.id ?? 'other'}
          options={PROVIDERS}
          // A key that was typed for one provider must not go to the next.
          onChange={(id) => moveTo(presets.find((entry) => entry.id === id)?.baseUrl ?? '', '')}
        />
        <TextField
          label="Base URL"
          placeholder="https://example.org/v1"
          value={baseUrl}
          onChange={(url) => moveTo(url, key)}
        />
        <SelectField
          label="API"
          value={api}
          options={{ chat: 'Chat Completions', responses: 'Responses' }}
          onChange={(api) => onChange({ api })}
        />
      </div>
      <TextField
        label="API key"
        type="password"
        placeholder={
          hasKey
            ? '••••••••  Paste another to replace it'
            : preset?.needsKey
              ? 'Paste your key'
              : 'If the server needs one'
        }
        hint={error ?? (status ? keyHint(status, preset?.keyVariable) : '\u00a0')}
        value={key}
        onChange={(key) => onChange({ key })}
      />
      <div className="wrap">
        <Command
          name="connect"
          input={{ baseUrl, key }}
          onStart={() => setFailure(undefined)}
          onDone={(listed) => onChange({ listed, key: '' })}
          onError={setFailure}
        >
          Connect and list models
        </Command>
        {listed && <Badge tone="good">Connected · {plural(listed.length, 'model')}</Badge>}
        <span className="grow" />
        {hasKey && status.source !== 'environment' && (
          <Command name="forgetKey" input={{ baseUrl }} look="quiet" onDone={() => setChanges(changes + 1)}>
            Forget the key
          </Command>
        )}
      </div>
      {failure && <Notice tone="bad">{failure}</Notice>}
    </div>
  );
}
