import { useState } from 'react';
import type { Preferences } from '#shared/domain/settings';
import { AreaField, SelectField, TextField } from '../ui/Fields.tsx';
import { Save } from './Save.tsx';

export function General({ preferences }: { preferences: Preferences }) {
  const [instructions, setInstructions] = useState(preferences.instructions);
  const [concurrency, setConcurrency] = useState(String(preferences.concurrency));
  const [ceiling, setCeiling] = useState(String(preferences.roundCeiling));
  const [theme, setTheme] = useState(preferences.theme);
  return (
    <div className="stack">
      <AreaField
        label="Standing instructions"
        hint="Every new run gets these, word for word."
        placeholder="Keep changes small. Match the style of the code around you."
        rows={5}
        value={instructions}
        onChange={setInstructions}
      />
      <div className="columns">
        <TextField
          label="Runs at once"
          hint="The rest wait in the queue."
          type="number"
          min={1}
          required
          value={concurrency}
          onChange={setConcurrency}
        />
        <TextField
          label="Round ceiling"
          hint="The highest cap that the model may set when you ask it to."
          type="number"
          min={1}
          required
          value={ceiling}
          onChange={setCeiling}
        />
        <SelectField
          label="Theme"
          value={theme}
          onChange={setTheme}
          options={{ system: 'As the system', light: 'Light', dark: 'Dark' }}
        />
      </div>
      <div>
        <Save change={{ instructions, theme, concurrency: Number(concurrency), roundCeiling: Number(ceiling) }} />
      </div>
    </div>
  );
}
