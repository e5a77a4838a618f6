import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { app, dialog } from 'electron';
import { showWindow } from './window.ts';

export async function chooseFolder(): Promise<string | undefined> {
  // Since Electron 43 it would open in Downloads.
  const defaultPath = app.getPath('home');
  return (
    await dialog.showOpenDialog(showWindow(), { title: 'Choose a folder', defaultPath, properties: ['openDirectory'] })
  ).filePaths[0];
}

export async function chooseFileToWrite(name: string): Promise<string | undefined> {
  const { filePath } = await dialog.showSaveDialog(showWindow(), {
    title: 'Export',
    defaultPath: join(app.getPath('downloads'), name),
  });
  // GTK's dialog does not ask before it names an existing file, not even with `showOverwriteConfirmation`.
  if (process.platform !== 'linux' || !existsSync(filePath)) return filePath || undefined;
  const question = { message: `Replace ${filePath}?`, buttons: ['Cancel', 'Replace'], defaultId: 0, cancelId: 0 };
  return (await dialog.showMessageBox(showWindow(), question)).response === 1 ? filePath : undefined;
}
