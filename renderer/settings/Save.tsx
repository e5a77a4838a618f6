import type { Input } from '#shared/api/window';
import { loadPreferences, toast } from '../store.ts';
import { Link } from '../ui/Button.tsx';
import { Submit } from '../ui/Submit.tsx';

export const saved = () => loadPreferences().then(() => toast('Saved.'));

/** A form keeps what was typed, so it has to say when that is not what is in force. */
export function Unsaved({ forget }: { forget?(): void }) {
  if (!forget) return null;
  return (
    <p className="fixed muted small">
      Not saved yet. <Link onClick={forget}>Undo the changes</Link>
    </p>
  );
}

interface Props {
  change: Input<'savePreferences'>;
  /** Forgets the form's draft, if it has one. */
  forget?(): void;
  onDone?(): void;
}

export function Save({ change, forget, onDone }: Props) {
  return (
    <div className="row">
      <Submit name="savePreferences" input={change} look="primary" onDone={() => saved().then(forget).then(onDone)}>
        Save
      </Submit>
      <Unsaved forget={forget} />
    </div>
  );
}
