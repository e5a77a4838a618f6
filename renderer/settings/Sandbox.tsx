import { RefreshCw } from 'lucide-react';
import { useState } from 'react';
import type { Preferences } from '#shared/domain/settings';
import { useQuery } from '../bridge.ts';
import { useDraft } from '../drafts.ts';
import { Button, Spinner } from '../ui/Button.tsx';
import { AreaField } from '../ui/Fields.tsx';
import { linesOf } from '../ui/field-text.ts';
import { HealthList, Notice, Section } from '../ui/Notice.tsx';
import { Save } from './Save.tsx';

function Doctor() {
  const { value, error } = useQuery('doctor', {});
  if (error) return <Notice tone="bad">{error}</Notice>;
  if (!value) {
    return (
      <p className="row muted">
        <Spinner /> Starting each sandbox and probing it…
      </p>
    );
  }
  return (
    <>
      <HealthList items={value.health} />
      <h3>Tools found on your login shell’s PATH</h3>
      <ul className="card tight">
        {value.tools.map(({ name, path }) => (
          <li key={name} className="row">
            <strong className="fixed">{name}</strong> <code className="muted">{path}</code>
          </li>
        ))}
      </ul>
    </>
  );
}

export function Sandbox({ preferences }: { preferences: Preferences }) {
  const [attempt, setAttempt] = useState(0);
  const [path, setPath, forget] = useDraft('settings/path', preferences.extraPath.join('\n'));
  const again = () => setAttempt(attempt + 1);
  const aside = (
    <Button icon={RefreshCw} onClick={again}>
      Check again
    </Button>
  );
  return (
    <Section title="What works on this computer" aside={aside}>
      <p className="muted">A run needs one working sandbox. Without one it refuses to start.</p>
      <Doctor key={attempt} />
      <AreaField
        label="Folders to put first on PATH"
        hint="One a line, for a tool that is missing above or should be another version."
        className="mono"
        value={path}
        onChange={setPath}
      />
      <Save change={{ extraPath: linesOf(path) }} forget={forget} onDone={again} />
    </Section>
  );
}
