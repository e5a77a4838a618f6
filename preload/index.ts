import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { Answer, WindowPush } from '#shared/api/window';
import { spendGesture, spendMessage, watchGestures } from './gesture.ts';
import { typedFor } from './typed.ts';

/** The main process passes the names in shared/api/window.ts as arguments, which keeps the schemas out of every launch. */
const namesOf = (kind: 'queries' | 'commands') =>
  process.argv.flatMap((argument) => argument.split(`--nightjar-${kind}=`)[1]?.split(',') ?? []);

const refusal: Answer<never> = {
  ok: false,
  code: 'illegal',
  message: 'Only you can do this. Click its button, or reach it with Tab and press Enter.',
};

const query = (name: string) => (input: unknown) => ipcRenderer.invoke(name, input);
const command = (name: string) => async (input: unknown) => {
  if (!spendGesture(name, input)) return refusal;
  const answer: Answer<unknown> = await ipcRenderer.invoke(name, input);
  if (answer.ok) spendMessage(Object(input));
  return answer;
};

watchGestures();
contextBridge.exposeInMainWorld('nightjar', {
  ...Object.fromEntries(namesOf('queries').map((name) => [name, query(name)])),
  ...Object.fromEntries(namesOf('commands').map((name) => [name, command(name)])),
  onPush(listener: (push: WindowPush) => void) {
    ipcRenderer.on('push', (_event, push: WindowPush) => listener(push));
  },
  pathOf: (file: File) => webUtils.getPathForFile(file),
  unsent: typedFor,
});
