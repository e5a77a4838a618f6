import { ChevronDown, ChevronRight, GitMerge, TriangleAlert } from 'lucide-react';
import { useEffect, useMemo, useRef, useState } from 'react';
import { Virtuoso, type VirtuosoHandle } from 'react-virtuoso';
import type { FileChange } from '#shared/domain/changes';
import { Exact } from '../ui/Exact.tsx';
import styles from './review.module.css';

export const HELD_BACK = { 'runs-by-itself': 'Runs by itself', 'symlink-outside': 'Links outside' };
export const NODE_PX = 28;

const TONES = { added: 'good', modified: 'accent', deleted: 'bad', renamed: 'plain' };

export const ChangeMark = ({ status }: Pick<FileChange, 'status'>) => (
  <span className={styles.mark} data-tone={TONES[status]} role="img" aria-label={status} title={status}>
    {status[0]?.toUpperCase()}
  </span>
);

export function LineCounts({ binary, added, removed }: Pick<FileChange, 'binary' | 'added' | 'removed'>) {
  if (binary) return <span className="fixed muted small">binary</span>;
  return (
    <span className="fixed small">
      <span className="toned" data-tone="good">
        +{added}
      </span>{' '}
      <span className="toned" data-tone="bad">
        −{removed}
      </span>
    </span>
  );
}

interface Node {
  path: string;
  name: string;
  depth: number;
  change?: FileChange;
}

/** The rows of the tree. Sorting by path keeps each folder's files together. */
export function nodesOf(changes: FileChange[]): Node[] {
  const folders = new Set<string>();
  return changes
    .toSorted((a, b) => (a.path < b.path ? -1 : 1))
    .flatMap((change) =>
      change.path.split('/').flatMap((name, depth, parts): Node[] => {
        if (depth === parts.length - 1) return [{ path: change.path, name, depth, change }];
        const path = `${parts.slice(0, depth + 1).join('/')}/`;
        if (folders.has(path)) return [];
        folders.add(path);
        return [{ path, name, depth }];
      }),
    );
}

interface Props {
  nodes: Node[];
  flagged: Set<string>;
  conflicting: Set<string>;
  current: string;
  onPick(path: string): void;
}

export function FileTree({ nodes, flagged, conflicting, current, onPick }: Props) {
  const [closed, setClosed] = useState<string[]>([]);
  const shown = useMemo(
    () => nodes.filter(({ path }) => !closed.some((folder) => path !== folder && path.startsWith(folder))),
    [nodes, closed],
  );
  const list = useRef<VirtuosoHandle>(null);
  // A flag can pick a file that is far down the tree.
  useEffect(() => {
    const index = shown.findIndex(({ path }) => path === current);
    list.current?.scrollIntoView({ index: Math.max(0, index) });
  }, [current]);
  const toggle = (path: string) =>
    setClosed(closed.includes(path) ? closed.filter((p) => p !== path) : [...closed, path]);

  function row({ path, name, depth, change }: Node) {
    const Chevron = closed.includes(path) ? ChevronRight : ChevronDown;
    return (
      <button
        type="button"
        className={`row hoverable ${styles.node}`}
        style={{ paddingLeft: 10 + Math.min(depth, 8) * 10 }}
        title={path}
        aria-current={path === current}
        aria-expanded={change ? undefined : !closed.includes(path)}
        onClick={() => (change ? onPick(path) : toggle(path))}
      >
        {change ? <ChangeMark status={change.status} /> : <Chevron className="muted" aria-hidden />}
        <span className={change ? 'grow clip' : 'grow clip muted'}>
          <Exact>{name}</Exact>
        </span>
        {conflicting.has(path) && <GitMerge className="toned" data-tone="bad" aria-label="conflicts" />}
        {(flagged.has(path) || change?.heldBack) && (
          <TriangleAlert className="toned" data-tone="warn" aria-label="flagged" />
        )}
      </button>
    );
  }
  return (
    <Virtuoso
      ref={list}
      className={styles.tree}
      role="group"
      aria-label="Changed files"
      data={shown}
      fixedItemHeight={NODE_PX}
      increaseViewportBy={NODE_PX * 2}
      itemContent={(_, node) => row(node)}
    />
  );
}
