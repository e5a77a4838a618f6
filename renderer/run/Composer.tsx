import { type KeyboardEvent, useId, useState } from 'react';
import { canResume } from '#shared/words/standing';
import { Command, useCommand } from '../ui/Button.tsx';
import styles from './run.module.css';
import type { Seen } from './types.ts';

export function Composer({ seen: { run, at }, onSent }: { seen: Seen; onSent(): void }) {
  const id = useId();
  const [text, setText] = useState(() => window.nightjar.unsent(run.runId));
  function onDone(): void {
    setText('');
    onSent();
  }
  const { send, busy } = useCommand('send', { onDone });
  const written = text.trim() !== '';

  function onKeyDown(event: KeyboardEvent): void {
    // While an input method is composing, Enter chooses a candidate.
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (written) send({ ...at, text });
  }
  return (
    <div className={`row bottom ${styles.composer}`}>
      <textarea
        id={id}
        aria-label="Message"
        placeholder={
          run.status === 'stopped'
            ? 'Write to the worker, or set a goal with /goal'
            : 'Write to the worker. It reads this at its next step.'
        }
        data-command="send"
        data-about={JSON.stringify({ runId: run.runId })}
        data-text={id}
        readOnly={busy}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <Command name="send" input={written ? { ...at, text } : null} typedIn={id} onDone={onDone}>
        Send
      </Command>
      {written && canResume(run) && (
        <Command name="resume" input={{ ...at, message: text }} typedIn={id} look="primary" onDone={onDone}>
          Send and resume
        </Command>
      )}
    </div>
  );
}
