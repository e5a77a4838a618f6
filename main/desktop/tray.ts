import { app, dialog, Menu, type MenuItemConstructorOptions, nativeImage, Tray } from 'electron';
import type { Api } from '#shared/api/api';
import type { RunSummary } from '#shared/api/view';
import { messageOf } from '#shared/base/errors';
import { mostUrgentFirst } from '#shared/words/open-runs';
import { canResume, folderName, standingOf } from '#shared/words/standing';
import { humanStamp } from '../runs/human.ts';
import type { Board } from './board.ts';
import { assetPath, showWindow } from './window.ts';

const MAX_LINES = 12;
const STATES = { idle: 'Idle', working: 'Working', waiting: 'Waiting', 'needs-you': 'Needs you' };

const wantsAttention = (run: RunSummary) => standingOf(run).wantsAttention;

function stateOf(runs: RunSummary[]): keyof typeof STATES {
  if (runs.some(wantsAttention)) return 'needs-you';
  if (runs.some((run) => run.status === 'working')) return 'working';
  return runs.some((run) => run.status !== 'stopped') ? 'waiting' : 'idle';
}

// macOS tints an image whose name ends in Template to suit its menu bar.
const iconOf = (state: keyof typeof STATES) =>
  nativeImage.createFromPath(assetPath(`tray/${state}${process.platform === 'darwin' ? 'Template' : ''}.png`));

function labelOf(run: RunSummary): string {
  const title = run.title.replace(/\s+/g, ' ').replace(/(?<=^.{40}).+/u, '…');
  // A single ampersand would mark an access key.
  return `${standingOf(run).words} · ${folderName(run.origin)}: ${title}`.replaceAll('&', '&&');
}

const report = (error: unknown) =>
  dialog.showMessageBox(showWindow(), { type: 'error', message: 'That did not work', detail: messageOf(error) });

/** The tray is drawn from the board, and holds no state of its own. */
export function installTray(api: Api, board: Board): void {
  const tray = new Tray(iconOf('idle'));
  if (process.platform !== 'darwin') tray.on('click', () => showWindow());

  function itemsOf(run: RunSummary): MenuItemConstructorOptions[] {
    const { runId, revision } = run;
    const open = { label: labelOf(run), click: () => showWindow(`run/${runId}`) };
    const resume = () => api.act(humanStamp(), 'resume', { runId, revision }).catch(report);
    return canResume(run) ? [open, { label: '    Resume', click: resume }] : [open];
  }

  function pauseAll(): void {
    for (const { runId } of board.going()) api.act(humanStamp(), 'pause', { runId }).catch(report);
  }

  let drawn = '';
  function draw(): void {
    const open = board.runs().filter((run) => standingOf(run).group !== 'closed');
    const lines = mostUrgentFirst(open).slice(0, MAX_LINES);
    const state = stateOf(open);
    const waiting = open.filter(wantsAttention).length;
    const going = board.going().length > 0;
    // Setting the menu again would close it under the pointer.
    const picture = JSON.stringify([
      state,
      waiting,
      going,
      lines.map((run) => [run.runId, run.revision, labelOf(run)]),
    ]);
    if (picture === drawn) return;
    drawn = picture;

    app.setBadgeCount(waiting);
    tray.setImage(iconOf(state));
    tray.setToolTip(`Nightjar: ${STATES[state]}`);
    tray.setContextMenu(
      Menu.buildFromTemplate([
        { label: 'Open Nightjar', click: () => showWindow('home') },
        { label: 'New Goal', click: () => showWindow('new') },
        { type: 'separator' },
        ...lines.flatMap(itemsOf),
        { type: 'separator' },
        { label: 'Pause All', enabled: going, click: pauseAll },
        { label: 'Quit', click: () => app.quit() },
      ]),
    );
  }
  board.onChange(draw);
  draw();
}
