import { Plus, RefreshCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Rehearsal } from '#shared/api/view';
import type { RunInput } from '#shared/domain/run-input';
import { useStore } from '../store.ts';
import { Button, Command, Spinner } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { ExactCode } from '../ui/Exact.tsx';
import { HealthList, Notice } from '../ui/Notice.tsx';
import { Submit } from '../ui/Submit.tsx';
import { edit, useDraft } from './draft.ts';

function Findings({ rehearsal, allow }: { rehearsal: Rehearsal; allow(host: string): ReactNode }) {
  const { safeToLeave, steps, warnings, refusedHosts, missingTools } = rehearsal;
  const failed = steps.filter((step) => !step.ok).map((step) => step.name);
  return (
    <>
      <Notice tone={safeToLeave ? 'good' : 'bad'}>
        <strong>{safeToLeave ? 'Safe to leave.' : 'Not safe to leave yet.'}</strong>{' '}
        {failed.length > 0 && `This failed: ${failed.join(', ')}.`}
      </Notice>
      {refusedHosts.map((host) => (
        <div key={host} className="card row">
          <p className="grow">
            The sandbox refused <ExactCode>{host}</ExactCode>
          </p>
          {allow(host)}
        </div>
      ))}
      {missingTools.length > 0 && <Notice tone="warn">Not found in the sandbox: {missingTools.join(', ')}.</Notice>}
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      <HealthList items={steps} />
    </>
  );
}

/** The button, and the dialog that follows the rehearsal. `start` makes the button that starts the run. */
export function Rehearse({
  input,
  first,
  start,
}: {
  input: RunInput | null;
  first: boolean;
  start(look?: 'primary'): ReactNode;
}) {
  const profile = useDraft((draft) => draft.profile);
  const doing = useStore((store) => store.rehearsing);
  const [open, setOpen] = useState(false);
  const [outcome, setOutcome] = useState<Rehearsal | string>();
  const [going, setGoing] = useState(false);
  const close = () => setOpen(false);
  function ended(result: Rehearsal | string): void {
    setOutcome(result);
    setGoing(false);
    if (typeof result === 'object') setOpen(true);
  }
  const rehearseProps = {
    name: 'rehearse',
    onDone: ended,
    onError: ended,
    onStart() {
      useStore.setState({ rehearsing: undefined });
      setOutcome(undefined);
      setGoing(true);
      setOpen(true);
    },
  } as const;

  function allow(host: string) {
    const wider = { ...profile, hosts: [...profile.hosts, host] };
    function onStart(): void {
      edit({ profile: wider });
      rehearseProps.onStart();
    }
    return (
      <Command {...rehearseProps} input={input && { ...input, profile: wider }} icon={Plus} onStart={onStart}>
        Allow it and try again
      </Command>
    );
  }

  const actions = outcome ? (
    <>
      <Command {...rehearseProps} input={input} icon={RefreshCw}>
        Try again
      </Command>
      {start(typeof outcome === 'object' && outcome.safeToLeave ? 'primary' : undefined)}
    </>
  ) : (
    <Command name="stopRehearsal" input={{}} onDone={close}>
      Stop
    </Command>
  );
  return (
    <>
      {going && !open ? (
        <Button aria-busy onClick={() => setOpen(true)}>
          Rehearsing…
        </Button>
      ) : (
        <Submit {...rehearseProps} input={input} look={first ? 'primary' : undefined}>
          {first ? 'Rehearse first' : 'Rehearse'}
        </Submit>
      )}
      {open && (
        <Dialog title="Rehearsal" onClose={close} actions={actions}>
          <p className="muted">
            It tries the sandbox, the models, the setup and the checks, while you are still here. A check may fail for
            now: that is what the goal is for.
          </p>
          {typeof outcome === 'string' && <Notice tone="bad">{outcome}</Notice>}
          {typeof outcome === 'object' && <Findings rehearsal={outcome} allow={allow} />}
          {!outcome && (
            <p className="row" role="status">
              <Spinner /> {doing ?? 'Starting'}
            </p>
          )}
        </Dialog>
      )}
    </>
  );
}
