import {
  Archive,
  CheckCheck,
  FileDiff,
  FileText,
  FolderOpen,
  Gauge,
  GitFork,
  History,
  Link,
  type LucideIcon,
  Pencil,
  Plus,
  RefreshCw,
  Shield,
  Trash2,
} from 'lucide-react';
import { messageOf } from '#shared/base/errors';
import { plural } from '#shared/base/text';
import { call } from '../bridge.ts';
import { go, toast } from '../store.ts';
import { Button, Command } from '../ui/Button.tsx';
import { Menu } from '../ui/Dialog.tsx';
import type { RunDialog, Seen } from './types.ts';

const exported = (file?: string) => file && toast(`Saved as ${file}`);

/** Nothing tells us when a desktop has no file manager to show it in. */
const shown = (folder: string) => toast(`The files are in ${folder}`);

const verify = (runId: string) =>
  call('verify', { runId }).then(
    ({ fault, events }) => (fault ? toast(fault, 'bad') : toast(`The log is intact: ${plural(events, 'event')}.`)),
    (error) => toast(messageOf(error), 'bad'),
  );

export function RunMenu({ seen: { run, state, at, settled, open } }: { seen: Seen }) {
  const { runId } = at;
  const hasFiles = settled && !run.discarded;
  const unfinished = run.phase !== null && run.phase !== 'complete' && !run.discarded && !run.damage && !run.owner;
  const item = (dialog: RunDialog, icon: LucideIcon, words: string, possible: boolean) => (
    <Button look="item" icon={icon} disabled={!possible} onClick={() => open(dialog)}>
      {words}
    </Button>
  );
  return (
    <Menu label="More actions">
      {unfinished
        ? item('goal', Pencil, 'Edit the goal…', true)
        : item('follow-up', Plus, 'Set a follow-up goal…', hasFiles)}
      {item('limits', Gauge, 'Change the limits…', hasFiles && unfinished)}
      {item('profile', Shield, 'Change what it may do…', hasFiles)}
      <Command name="markDone" input={unfinished ? at : null} look="item" icon={CheckCheck}>
        Mark as done
      </Command>
      <hr />
      <Command name="recheck" input={hasFiles && state.goal?.checks.length ? at : null} look="item" icon={RefreshCw}>
        Run the checks again
      </Command>
      <Command
        name="openCopy"
        input={run.discarded || !state.start ? null : { runId }}
        look="item"
        icon={FolderOpen}
        onDone={shown}
      >
        {run.inPlace ? 'Show the folder' : 'Show the run’s copy'}
      </Command>
      {item('rewind', History, 'Rewind…', hasFiles && state.start !== undefined)}
      <Command
        name="fork"
        input={hasFiles ? at : null}
        look="item"
        icon={GitFork}
        onDone={(fork) => go(`run/${fork.runId}`)}
      >
        Fork
      </Command>
      <hr />
      <Command
        name="export"
        input={state.start ? { runId, what: 'patch' } : null}
        look="item"
        icon={FileDiff}
        onDone={exported}
      >
        Export a patch…
      </Command>
      <Command name="export" input={{ runId, what: 'report' }} look="item" icon={FileText} onDone={exported}>
        Export the report…
      </Command>
      <Button look="item" icon={Link} onClick={() => verify(runId)}>
        Verify the log
      </Button>
      <hr />
      {item('discard', Archive, run.inPlace ? 'Close the run…' : 'Discard…', hasFiles)}
      {item('delete', Trash2, 'Delete…', run.status === 'stopped')}
    </Menu>
  );
}
