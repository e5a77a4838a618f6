import { type MouseEvent, use } from 'react';
import type { WindowCommand } from '#shared/ipc';
import { Command, type CommandProps, Failures } from './Button.tsx';

/** A command that sends the fields of its dialog or screen. A half-typed time or number reads as empty, and must not pass for no limit. */
export function Submit<N extends WindowCommand>(props: CommandProps<N>) {
  const report = use(Failures);
  function check(event: MouseEvent): void {
    const field = event.currentTarget.closest('dialog, main')?.querySelector<HTMLInputElement>('input:invalid');
    if (!field) return;
    event.stopPropagation();
    report(`${field.labels?.[0]?.textContent}: ${field.validationMessage}`);
    field.focus();
  }
  return <Command {...props} onClickCapture={check} />;
}
