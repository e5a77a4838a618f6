import { type MouseEvent, use } from 'react';
import type { WindowCommand } from '#shared/api/window';
import { Button, Command, type CommandProps, Failures } from './Button.tsx';

/**
 * Stops a click while a field of its dialog or screen is invalid. A half-typed time or number reads as empty, and must
 * not pass for no limit.
 */
function useFieldCheck() {
  const report = use(Failures);
  return (event: MouseEvent) => {
    const field = event.currentTarget.closest('dialog, main')?.querySelector<HTMLInputElement>('input:invalid');
    if (!field) return;
    event.stopPropagation();
    report(`${field.labels?.[0]?.textContent}: ${field.validationMessage}`);
    field.focus();
  };
}

export function Submit<N extends WindowCommand>(props: CommandProps<N>) {
  return <Command {...props} onClickCapture={useFieldCheck()} />;
}

/** Ends a dialog whose fields have taken effect as they were typed. */
export function Done({ onClick }: { onClick(): void }) {
  return (
    <Button look="primary" onClickCapture={useFieldCheck()} onClick={onClick}>
      Done
    </Button>
  );
}
