// The messages of the commits that an accept to a branch would make.
import { useState } from 'react';
import type { Input } from '#shared/api/window';
import type { ItemView } from '#shared/lists/view';
import { useQuery } from '../bridge.ts';
import { useDraft } from '../drafts.ts';
import { ExactField } from '../plan/ExactField.tsx';
import { Link } from '../ui/Button.tsx';

type Wanted = Omit<Input<'commitMessages'>, 'listId'>;

export function useMessages(listId: string, wanted: Wanted | null, version: string) {
  const { value } = useQuery('commitMessages', wanted?.ids?.length ? { ...wanted, listId } : null, version);
  // The last answer stays on the screen while the next is awaited, but is not sent.
  const [proposed, setProposed] = useState<Record<string, string>>({});
  if (value && value !== proposed) setProposed(value);
  const [typed, setTyped] = useDraft<Record<string, string | undefined>>(`list/${listId}/messages`, {});
  const written = Object.entries(typed).flatMap(([id, text]) => (text?.trim() ? [[id, text] as const] : []));
  return {
    proposed,
    typed,
    /** A field that was emptied stands for the proposed message, which it then shows greyed. */
    written: { ...value, ...Object.fromEntries(written) },
    set: (id: number, text?: string) => setTyped((all) => ({ ...all, [id]: text })),
  };
}

export function CommitMessage({ item, messages }: { item: ItemView; messages: ReturnType<typeof useMessages> }) {
  const { id, number } = item;
  const { proposed, typed, set } = messages;
  return (
    <>
      <ExactField
        label={`Commit message of item ${number}`}
        placeholder={proposed[id]}
        value={typed[id] ?? proposed[id] ?? ''}
        onChange={(text) => set(id, text)}
      />
      {typed[id] !== undefined && (
        <p className="small">
          <Link onClick={() => set(id, undefined)}>Use the proposed message</Link>
        </p>
      )}
    </>
  );
}
