import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { snapshot } from '../proof/project.ts';
import { eventually } from '../support/cli.ts';
import { bash } from '../support/model-server.ts';
import { type Desk, desk, see } from './desk.ts';

/** Waits for one of the system's own dialogs and gives it the keyboard, as no window manager is there to do so. */
async function native(d: Desk, title: string) {
  const { xdotool } = d.session;
  const id = await eventually(() => xdotool('search', '--onlyvisible', '--name', title).trim());
  xdotool('windowfocus', '--sync', id);
  const isOpen = () => xdotool('search', '--onlyvisible', '--name', '').split('\n').includes(id);
  return {
    async press(key: string): Promise<void> {
      // GTK ignores its main button while it is still looking at the path.
      await expect.poll(() => isOpen() && xdotool('key', key), { timeout: 20_000, interval: 300 }).toBe(false);
    },
    type(path: string) {
      xdotool('key', 'ctrl+a');
      xdotool('type', path);
      return this;
    },
  };
}

test('the system’s own choosers pick a folder and export a patch that applies and a report', async () => {
  const d = await desk({ worker: [bash(String.raw`printf '\0\377' > a.bin; echo more >> README.md`)] });
  await d.run('--goal', 'The work');
  await d.launch();
  await d.page.getByRole('navigation').getByRole('button', { name: 'New goal' }).click();
  await d.button('Choose…').click();
  await (await native(d, 'Choose a folder')).type(d.project).press('alt+o');
  await see(d.field('Folder')).toHaveValue(d.project);
  await d.button('Choose…').click();
  await (await native(d, 'Choose a folder')).press('Escape');
  await see(d.page.locator('[aria-busy=true]')).toHaveCount(0);
  await see(d.field('Folder')).toHaveValue(d.project);

  await d.button(/^The work/).click();
  const [patch, report] = [join(d.root, 'work.patch'), join(d.root, 'work.md')];
  await d.menu('Export the report…');
  await (await native(d, 'Export')).type(report).press('Escape');
  await d.menu('Export a patch…');
  await (await native(d, 'Export')).type(patch).press('alt+s');
  await see(d.page.getByText(`Saved as ${patch}`)).toBeVisible();
  expect(existsSync(report)).toBe(false);
  execFileSync('git', ['apply', patch], { cwd: d.project, env: d.env });
  expect(snapshot(d.project)).toMatchObject({
    'a.bin': [expect.anything(), '\0\xff'],
    'README.md': [expect.anything(), '# Project\nmore\n'],
  });

  await d.menu('Export the report…');
  await (await native(d, 'Export')).type(report).press('alt+s');
  await see(d.page.getByText(`Saved as ${report}`)).toBeVisible();
  expect(readFileSync(report, 'utf8')).toMatch(/^# The work\n.*The worker’s account/s);
});
