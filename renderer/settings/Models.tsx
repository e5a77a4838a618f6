import { useId, useState } from 'react';
import type { Health } from '#shared/domain/boundary';
import type { Models as ModelChoice } from '#shared/domain/config';
import type { Endpoint } from '#shared/domain/model';
import { presets } from '#shared/domain/presets';
import type { Preferences } from '#shared/domain/settings';
import { go } from '../store.ts';
import { Command } from '../ui/Button.tsx';
import { binder, Check, TextField } from '../ui/Fields.tsx';
import { Notice, Section } from '../ui/Notice.tsx';
import { Submit } from '../ui/Submit.tsx';
import { Connection } from './Connection.tsx';
import { type ConnectionForm, endpointOf, type ModelForm, modelFormOf, withModel } from './role-form.ts';
import { saved } from './Save.tsx';

type Role = keyof ModelChoice;

interface RoleForm {
  /** The worker always has one. A role without one shares the worker's. */
  connection?: ConnectionForm;
  model: ModelForm;
}

const ROLES = {
  worker: ['Worker', 'Does the work. It must be able to call tools.'],
  judge: ['Judge', 'Decides from the evidence whether the goal is met.'],
  reviewer: ['Reviewer', 'Decides requests, only in runs where you turn that on.'],
} as const;

const DETAILS: [keyof ModelForm, string][] = [
  ['effort', 'Reasoning effort'],
  ['contextTokens', 'Context, in tokens'],
  ['firstResponseSeconds', 'First reply within, s'],
  ['stallSeconds', 'Stalled after, s'],
  ['input', 'Input, $ a million'],
  ['cachedInput', 'Cached, $ a million'],
  ['output', 'Output, $ a million'],
];

const connectionOf = (endpoint?: Pick<Endpoint, 'baseUrl' | 'api'>): ConnectionForm => ({
  baseUrl: endpoint?.baseUrl ?? '',
  api: endpoint?.api ?? 'chat',
  key: '',
});

function formOf(models: ModelChoice | undefined, role: Role): RoleForm {
  const [own, worker] = [models?.[role], models?.worker];
  if (role === 'worker') return { connection: connectionOf(own ?? presets[0]), model: modelFormOf(own) };
  const shares = own?.baseUrl === worker?.baseUrl && own?.api === worker?.api;
  const same = JSON.stringify(own) === JSON.stringify(worker);
  return { connection: shares ? undefined : connectionOf(own), model: modelFormOf(same ? undefined : own) };
}

interface RoleProps {
  name: Role;
  form: RoleForm;
  connection: ConnectionForm;
  endpoint: Endpoint;
  onChange(change: (form: RoleForm) => RoleForm): void;
}

function RoleCard({ name, form, connection, endpoint, onChange }: RoleProps) {
  const list = useId();
  const [test, setTest] = useState<Health & { endpointKey: string }>();
  const [title, purpose] = ROLES[name];
  // A test's result is shown only while the endpoint is the one that was tested.
  const endpointKey = JSON.stringify(endpoint);
  const result = test?.endpointKey === endpointKey && test;
  const halfPriced = !endpoint.prices && Boolean(form.model.input || form.model.cachedInput || form.model.output);
  const setModel = (model: ModelForm) => onChange((before) => ({ ...before, model }));
  const bind = binder(form.model, setModel);
  return (
    <li className="stack">
      <div className="row bottom">
        <div className="grow">
          <TextField
            label={`${title} model`}
            aside={purpose}
            placeholder={name === 'worker' ? 'Pick from the list, or type its name' : 'The same as the worker'}
            list={list}
            value={form.model.model}
            onChange={(model) => setModel(withModel(form.model, model, connection.listed))}
          />
        </div>
        <datalist id={list}>
          {connection.listed?.map(({ id }) => (
            <option key={id} value={id} />
          ))}
        </datalist>
        <Command
          name="testModel"
          input={endpoint.model.trim() ? { role: name, endpoint, key: connection.key } : null}
          aria-label={`Test the ${name}`}
          onDone={(health) => setTest({ ...health, endpointKey })}
          onError={(detail) => setTest({ name, ok: false, detail, endpointKey })}
        >
          Test
        </Command>
      </div>
      {result && <Notice tone={result.ok ? 'good' : 'bad'}>{[result.detail, result.fix].join('\n').trim()}</Notice>}
      <details>
        <summary className="small">Prices, limits{name !== 'worker' && ', another provider'} and effort</summary>
        <div className="stack">
          <div className="columns">
            {DETAILS.map(([field, label]) => (
              <TextField
                key={field}
                label={label}
                type={field === 'effort' ? 'text' : 'number'}
                step="any"
                min={0}
                required={halfPriced && (field === 'input' || field === 'output')}
                placeholder={field === 'effort' ? 'low, medium, high' : ''}
                {...bind(field)}
              />
            ))}
          </div>
          {name !== 'worker' && (
            <Check
              label={`Give the ${name} its own provider`}
              value={Boolean(form.connection)}
              onChange={(own) =>
                onChange((before) => ({ ...before, connection: own ? connectionOf(connection) : undefined }))
              }
            />
          )}
          {name !== 'worker' && form.connection && (
            <Connection value={connection} onChange={(c) => onChange(reconnected(c))} />
          )}
        </div>
      </details>
    </li>
  );
}

const reconnected = (change: Partial<ConnectionForm>) => (form: RoleForm) => ({
  ...form,
  connection: form.connection && { ...form.connection, ...change },
});

const eachRole = <T,>(make: (role: Role) => T) => ({
  worker: make('worker'),
  judge: make('judge'),
  reviewer: make('reviewer'),
});

export function Models({ preferences }: { preferences: Preferences }) {
  const [forms, setForms] = useState(() => eachRole((role) => formOf(preferences.models, role)));
  const change = (role: Role, next: (form: RoleForm) => RoleForm) =>
    setForms((all) => ({ ...all, [role]: next(all[role]) }));
  const connections = eachRole((role) => forms[role].connection ?? forms.worker.connection ?? connectionOf());
  const models = eachRole((role) => {
    const { model } = forms[role];
    const filled = Object.fromEntries(Object.entries(model).filter(([, value]) => value.trim()));
    return endpointOf(connections[role], model.model.trim() ? model : { ...forms.worker.model, ...filled });
  });
  const keys = Object.values(connections).map(({ baseUrl, key }) => ({ baseUrl, key }));

  async function done(): Promise<void> {
    setForms((all) => eachRole((role) => reconnected({ key: '' })(all[role])));
    await saved();
    if (!preferences.models) go('new');
  }
  return (
    <>
      <Section title="Provider">
        <div className="card">
          <Connection value={connections.worker} onChange={(next) => change('worker', reconnected(next))} />
        </div>
      </Section>
      <Section title="Models">
        <ul className="list roomy">
          {(Object.keys(ROLES) as Role[]).map((role) => (
            <RoleCard
              key={role}
              name={role}
              form={forms[role]}
              connection={connections[role]}
              endpoint={models[role]}
              onChange={(next) => change(role, next)}
            />
          ))}
        </ul>
      </Section>
      <div className="row pinned">
        <Submit
          name="saveModels"
          input={models.worker.model.trim() ? { models, keys } : null}
          look="primary"
          onDone={done}
        >
          {preferences.models ? 'Save' : 'Save and set a goal'}
        </Submit>
        <p className="muted small">A test makes two real requests, of about 12,000 tokens together.</p>
      </div>
    </>
  );
}
