// The messages of the commits that an accept to a branch would make.
import type { Input } from '#shared/api/window';
import type { ItemView, ListView } from '#shared/lists/view';
import { useQuery } from '../bridge.ts';
import { useDraft } from '../drafts.ts';
import { ExactField } from '../plan/ExactField.tsx';
import { Link } from '../ui/Button.tsx';

type Wanted = Omit<Input<'commitMessages'>, 'listId'>;

export function useMessages({ listId, branches }: ListView, wanted: Wanted | null, version: string) {
  // Every new branch gets the same messages, so typing its name does not ask for them again.
  const branch = branches.find((each) => each === wanted?.branch);
  const question = wanted?.ids?.length ? { ...wanted, listId, branch: branch ?? `nightjar/${listId}-new` } : null;
  const proposed = useQuery('commitMessages', question, version).value ?? {};
  const [typed, setTyped] = useDraft<Record<string, string | undefined>>(`list/${listId}/messages`, {});
  const written = Object.entries(typed).flatMap(([id, text]) => (text?.trim() ? [[id, text] as const] : []));
  return {
    proposed,
    typed,
    /** A field that was emptied stands for the proposed message, which it then shows greyed. */
    written: { ...proposed, ...Object.fromEntries(written) },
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
