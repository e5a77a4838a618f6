import type { Input } from '#shared/api/window';
import { loadPreferences, toast } from '../store.ts';
import { Submit } from '../ui/Submit.tsx';

export const saved = () => loadPreferences().then(() => toast('Saved.'));

export function Save({ change, onDone }: { change: Input<'savePreferences'>; onDone?(): void }) {
  return (
    <Submit name="savePreferences" input={change} look="primary" onDone={() => saved().then(onDone)}>
      Save
    </Submit>
  );
}
