// What the person has typed in each run's message box and not yet sent. Only this counts as their message, so unlike
// other drafts it is kept where no script in the page can write: here, and by the main process between windows.
import { ipcRenderer } from 'electron';

const byRun = new Map<string, string>();

// The answer comes before that to any question of the page's, and so before a message box is drawn.
ipcRenderer.invoke('unsent').then((kept: [string, string][]) => {
  for (const [runId, text] of kept) byRun.set(runId, text);
});

export const typedFor = (runId: string): string => byRun.get(runId) ?? '';

export function keepTyped(runId: string, text: string): void {
  byRun.set(runId, text);
  ipcRenderer.invoke('unsent', [runId, text]);
}
