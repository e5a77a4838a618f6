import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Remedy } from '#shared/domain/remedy';
import type { RunInput } from '#shared/domain/run-input';
import { useStore } from '../store.ts';
import { Button, Command, Spinner } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Submit } from '../ui/Submit.tsx';
import { edit, inputOf, useDraft } from './draft.ts';
import { Findings, Mend } from './Findings.tsx';
import { changeFor, forgetRehearsal, rehearsing, subjectOf, useRehearsal } from './rehearsal.ts';

/** Changes the form, and rehearses it again. */
function MendForm({ remedy, input }: { remedy: Remedy; input: RunInput }) {
  const draft = useDraft();
  const change = changeFor(remedy, draft);
  const mended = inputOf({ ...draft, ...change }, input.workspace, input.models, Date.now());
  return <Mend remedy={remedy} {...rehearsing(mended, () => edit(change))} />;
}

interface Props {
  input: RunInput | null;
  first: boolean;
  /** Makes the button that starts the run. */
  start(look?: 'primary', anyway?: boolean): ReactNode;
}

/** The button, and the dialog that follows the rehearsal for as long as the form is what it rehearsed. */
export function Rehearse({ input, first, start }: Props) {
  const { latest, outcome, open } = useRehearsal();
  const doing = useStore((store) => store.rehearsing);
  const subject = input && subjectOf(input);
  const current = latest?.of === subject ? input : null;
  const show = (open: boolean) => useRehearsal.setState({ open });

  const actions = outcome ? (
    <>
      <Command {...rehearsing(input)} icon={RefreshCw}>
        Try again
      </Command>
      {typeof outcome === 'object' && (outcome.safeToLeave ? start('primary') : start(undefined, true))}
    </>
  ) : (
    <Command name="stopRehearsal" input={{}} onStart={forgetRehearsal}>
      Stop
    </Command>
  );
  return (
    <>
      {current && !outcome && !open ? (
        <Button aria-busy onClick={() => show(true)}>
          Rehearsing…
        </Button>
      ) : (
        <Submit key={subject} {...rehearsing(input)} look={first ? 'primary' : undefined}>
          {first ? 'Rehearse first' : 'Rehearse'}
        </Submit>
      )}
      {current && open && (
        <Dialog title="Rehearsal" onClose={() => show(false)} actions={actions}>
          {typeof outcome === 'string' && <Notice tone="bad">{outcome}</Notice>}
          {typeof outcome === 'object' && (
            <Findings rehearsal={outcome} mend={(remedy) => <MendForm remedy={remedy} input={current} />} />
          )}
          {!outcome && (
            <>
              <p className="muted">
                It tries the sandbox, the models, the setup and the checks, while you are still here. A check may fail
                for now: that is what the goal is for.
              </p>
              <p className="row" role="status">
                <Spinner /> {doing ?? 'Starting'}
              </p>
            </>
          )}
        </Dialog>
      )}
    </>
  );
}
