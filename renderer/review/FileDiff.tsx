import 'react-diff-view/style/index.css';
import './diff.css';
import { X } from 'lucide-react';
import { memo, useDeferredValue, useMemo, useRef, useState } from 'react';
import {
  type ChangeData,
  Diff,
  getChangeKey,
  type HunkData,
  type RenderGutter,
  type RenderToken,
  type ViewType,
} from 'react-diff-view';
import { Virtuoso } from 'react-virtuoso';
import type { FileChange } from '#shared/domain/changes';
import type { RoundName } from '#shared/log/rounds';
import { useQuery } from '../bridge.ts';
import { Button } from '../ui/Button.tsx';
import { Exact, hidesNothing } from '../ui/Exact.tsx';
import { Empty } from '../ui/Notice.tsx';
import { blocksOf, tokensOf } from './blocks.ts';
import { isAt, setComment, useComments } from './comments.ts';

const MAX_PATCH_BYTES = 4_000_000;
const LARGE_LINES = 3000;

interface Props {
  runId: string;
  round?: RoundName;
  /** The checkpoints that the diff lies between. */
  from?: string;
  to?: string;
  change: FileChange;
  layout: ViewType;
}

/** The file before and after, and the run whose comments it shows. Without a run, it takes none. */
interface BlockProps extends Partial<Pick<Props, 'runId' | 'from' | 'to'>> {
  path: string;
  oldPath?: string;
  block: HunkData;
  layout: ViewType;
}

const placeOf = ({ path, oldPath = path, from, to }: BlockProps, change: ChangeData) => ({
  ...(change.type === 'delete' ? { path: oldPath, checkpoint: from } : { path, checkpoint: to }),
  line: change.type === 'normal' ? change.newLineNumber : change.lineNumber,
  removed: change.type === 'delete',
  code: change.content,
});

// A hidden character can make code read differently from how it runs.
const renderToken: RenderToken = (token, renderDefault, index) => {
  if (token.type === 'text') return hidesNothing(token.value) ? token.value : <Exact key={index}>{token.value}</Exact>;
  const parts = token.children?.map((child, at) => renderToken(child, renderDefault, at));
  const children = parts?.length === 1 ? parts[0] : parts;
  return (
    <span key={index} className={token.type === 'edit' ? 'diff-code-edit' : token.properties?.className?.join(' ')}>
      {children}
    </span>
  );
};

export const Block = memo((props: BlockProps) => {
  const { runId = '', path, block, layout } = props;
  // A screenful of blocks is drawn in one task, and highlighting them all in it would hold up the window.
  const highlighted = useDeferredValue(true, false);
  const tokens = useMemo(() => tokensOf(block, path, highlighted), [block, path, highlighted]);
  const comments = useComments(runId);
  const justOpened = useRef<ChangeData>(undefined);
  const commentOn = (change: ChangeData) => comments.find((comment) => isAt(comment, placeOf(props, change)));

  const renderGutter: RenderGutter = ({ change, side, renderDefault }) => {
    const place = placeOf(props, change);
    if (!runId || side !== (place.removed ? 'old' : 'new')) return <span>{renderDefault()}</span>;
    function open(): void {
      justOpened.current = change;
      setComment(runId, place, commentOn(change)?.text ?? '');
    }
    return (
      <button
        type="button"
        aria-label={`Comment on ${place.removed ? 'removed ' : ''}line ${place.line}`}
        onClick={open}
      >
        {place.line}
      </button>
    );
  };
  const widgets = block.changes.flatMap((change) => {
    const comment = commentOn(change);
    if (!comment) return [];
    const editor = (
      <div className="row diff-comment">
        <textarea
          aria-label={`Your comment on line ${comment.line}`}
          placeholder="What should change here? Send back takes it to the worker."
          // biome-ignore lint/a11y/noAutofocus: the person has just asked to write here
          autoFocus={justOpened.current === change}
          value={comment.text}
          onChange={(event) => setComment(runId, comment, event.target.value)}
        />
        <Button look="quiet" icon={X} aria-label="Remove the comment" onClick={() => setComment(runId, comment)} />
      </div>
    );
    return [[getChangeKey(change), editor]];
  });
  return (
    <>
      {block.content && <p className="diff-heading clip">{block.content}</p>}
      <Diff
        diffType="modify"
        viewType={layout}
        hunks={[block]}
        widgets={Object.fromEntries(widgets)}
        tokens={tokens}
        renderGutter={renderGutter}
        renderToken={renderToken}
      />
    </>
  );
});

export function FileDiff({ runId, round, from, to, change, layout }: Props) {
  const { path, oldPath, binary } = change;
  const lines = change.added + change.removed;
  const [wanted, setWanted] = useState(lines <= LARGE_LINES);
  const paths = oldPath ? [oldPath, path] : [path];
  const { value: patch, error } = useQuery(
    'patch',
    wanted && !binary ? { runId, round, paths, maxBytes: MAX_PATCH_BYTES } : null,
    to,
  );
  const blocks = useMemo(() => (patch ? blocksOf(patch) : []), [patch]);

  if (binary) return <Empty>A binary file, which has no lines to show.</Empty>;
  if (error) return <Empty>{error}</Empty>;
  if (patch === null) return <Empty>This diff is too large for the window. Export a patch to read it.</Empty>;
  if (!wanted) {
    return (
      <Empty>
        {lines.toLocaleString()} lines changed.
        <Button onClick={() => setWanted(true)}>Show the diff</Button>
      </Empty>
    );
  }
  if (patch === undefined) return null;
  if (blocks.length === 0) {
    const unchanged = change.status === 'renamed' ? 'No line changed.' : 'The file is empty.';
    return <Empty>{patch.match(/^(old|new) mode .*$/gm)?.join(', ') ?? unchanged}</Empty>;
  }
  return (
    <Virtuoso
      className="diff-pane"
      role="group"
      aria-label="Diff"
      data={blocks}
      itemContent={(_, block) => <Block {...{ runId, path, oldPath, from, to, block, layout }} />}
    />
  );
}
