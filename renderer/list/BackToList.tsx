import { tallyWords } from '#shared/words/list';
import { go, useStore } from '../store.ts';
import { Link } from '../ui/Button.tsx';
import styles from './list.module.css';

/** It stands above the screen of a run that is an item. */
export function BackToList({ runId }: { runId: string }) {
  const list = useStore((store) => store.lists.find(({ items }) => items.some((item) => item.runId === runId)));
  const item = list?.items.find((each) => each.runId === runId);
  if (!list || !item) return null;
  return (
    <nav aria-label="Its list" className={`row small ${styles.back}`}>
      <Link onClick={() => go(`list/${list.listId}`)}>
        <span aria-hidden>← </span>Back to the list
      </Link>
      <span className="muted clip">
        Item {item.number} · {tallyWords(list)}
      </span>
    </nav>
  );
}
