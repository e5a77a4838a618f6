import type { Preferences } from '#shared/domain/settings';
import { useDraft } from '../drafts.ts';
import { AreaField, binder, NumberField, SelectField } from '../ui/Fields.tsx';
import { Save } from './Save.tsx';

export function General({ preferences }: { preferences: Preferences }) {
  const [form, setForm, forget] = useDraft('settings/general', {
    instructions: preferences.instructions,
    theme: preferences.theme,
    concurrency: String(preferences.concurrency),
    roundCeiling: String(preferences.roundCeiling),
  });
  const bind = binder(form, setForm);
  return (
    <div className="stack">
      <AreaField
        label="Standing instructions"
        hint="Every new run gets these, word for word."
        placeholder="Keep changes small. Match the style of the code around you."
        rows={5}
        {...bind('instructions')}
      />
      <div className="columns">
        <NumberField label="Runs at once" hint="The rest wait in the queue." required {...bind('concurrency')} />
        <NumberField
          label="Round ceiling"
          hint="The highest cap that the model may set when you ask it to."
          required
          {...bind('roundCeiling')}
        />
        <SelectField
          label="Theme"
          options={{ system: 'As the system', light: 'Light', dark: 'Dark' }}
          {...bind('theme')}
        />
      </div>
      <Save
        change={{ ...form, concurrency: Number(form.concurrency), roundCeiling: Number(form.roundCeiling) }}
        forget={forget}
      />
    </div>
  );
}
