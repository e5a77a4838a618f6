import type { Preferences } from '#shared/domain/settings';
import { forgetDrafts } from '../drafts.ts';
import { go } from '../store.ts';
import { Submit } from '../ui/Submit.tsx';
import { useModelsForm } from './ModelsForm.tsx';
import { saved, Unsaved } from './Save.tsx';

export function Models({ preferences }: { preferences: Preferences }) {
  const { fields, input, forget, onSaved } = useModelsForm(preferences, 'secret/settings/models');
  if (!fields) return null;

  async function done(): Promise<void> {
    onSaved();
    await saved();
    forgetDrafts('secret/settings/models');
    if (!preferences.models) go('new');
  }
  return (
    <>
      {fields}
      <div className="row pinned">
        <Submit name="saveModels" input={input} look="primary" onDone={done}>
          {preferences.models ? 'Save' : 'Save and set a goal'}
        </Submit>
        <Unsaved forget={forget} />
      </div>
    </>
  );
}
