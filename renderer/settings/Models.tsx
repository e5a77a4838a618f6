import { useState } from 'react';
import type { ModelRole } from '#shared/domain/config';
import type { Preferences } from '#shared/domain/settings';
import { useQuery } from '../bridge.ts';
import { forgetDrafts, useDraft } from '../drafts.ts';
import { go } from '../store.ts';
import { Check } from '../ui/Fields.tsx';
import { Section } from '../ui/Notice.tsx';
import { Submit } from '../ui/Submit.tsx';
import { Connection } from './Connection.tsx';
import { RoleCard } from './RoleCard.tsx';
import {
  everyRole,
  formsOf,
  type Listings,
  mayOwnKey,
  modelsOf,
  type Role,
  type RoleForm,
  resolved,
} from './role-form.ts';
import { saved, Unsaved } from './Save.tsx';

const ROLES = ['worker', 'judge', 'reviewer', 'planner', 'inspector'] as const;

export function Models({ preferences }: { preferences: Preferences }) {
  const [keysVersion, setKeysVersion] = useState(0);
  const keysChanged = () => setKeysVersion((version) => version + 1);
  const status = useQuery('key', { baseUrl: preferences.models?.worker.baseUrl ?? '' }, keysVersion);
  const [forms, setForms, forget] = useDraft(
    'secret/settings/models/forms',
    formsOf(preferences, status.value?.owners ?? []),
  );
  const [listings, setListings] = useDraft<Listings>('secret/settings/models/listings', {});
  // Until it is known which roles have a key of their own, a save would take those keys for given up.
  if (!status.value && !status.error) return null;

  const roles = everyRole((role) => resolved(forms, role, listings, preferences));
  const models = modelsOf(roles);
  const keys = ROLES.filter(mayOwnKey).flatMap((keyOwner) => {
    const { connection } = forms[keyOwner];
    return connection ? { keyOwner, baseUrl: connection.baseUrl, key: connection.key } : [];
  });
  const change = (role: Role, next: (form: RoleForm) => Partial<RoleForm>) =>
    setForms((all) => ({ ...all, [role]: { ...all[role], ...next(all[role]) } }));

  const connectionOf = (role: ModelRole) => (
    <Connection
      keyOwner={role}
      isAtWorkers={role !== 'worker' && models[role].baseUrl === models.worker.baseUrl}
      value={roles[role].connection}
      keysVersion={keysVersion}
      onChange={(next) => change(role, ({ connection }) => ({ connection: connection && next(connection) }))}
      onListed={(listed) => setListings((all) => ({ ...all, [models[role].baseUrl]: listed }))}
      onKeyChanged={keysChanged}
    />
  );
  const ownProvider = (role: ModelRole) => (
    <>
      <Check
        label={`Give the ${role} its own provider or key`}
        value={Boolean(forms[role].connection)}
        onChange={(own) =>
          change(role, () => ({ connection: own ? { ...roles.worker.connection, key: '' } : undefined }))
        }
      />
      {forms[role].connection && connectionOf(role)}
    </>
  );

  async function done(): Promise<void> {
    if (keys.some(({ key }) => key)) keysChanged();
    await saved();
    forgetDrafts('secret/settings/models');
    if (!preferences.models) go('new');
  }
  return (
    <>
      <Section title="Provider">
        <div className="card">{connectionOf('worker')}</div>
      </Section>
      <Section title="Models">
        <ul className="list roomy">
          {ROLES.map((role) => (
            <RoleCard
              key={role}
              name={role}
              form={forms[role]}
              resolved={roles[role]}
              keysVersion={keysVersion}
              onChange={(form) => change(role, () => form)}
            >
              {role !== 'worker' && mayOwnKey(role) && ownProvider(role)}
            </RoleCard>
          ))}
        </ul>
        <p className="muted small">A test makes two real requests, of about 12,000 tokens together.</p>
      </Section>
      <div className="row pinned">
        <Submit name="saveModels" input={models.worker.model ? { models, keys } : null} look="primary" onDone={done}>
          {preferences.models ? 'Save' : 'Save and set a goal'}
        </Submit>
        <Unsaved forget={forget} />
      </div>
    </>
  );
}
