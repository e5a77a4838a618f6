import { app, type ContextMenuParams, Menu, type MenuItemConstructorOptions } from 'electron';
import type { Route } from '#shared/api/window';

export function installMenu(show: (route: Route) => void): void {
  const go = (label: string, accelerator: string, route: Route) => ({ label, accelerator, click: () => show(route) });
  const mac = process.platform === 'darwin';
  const line = { type: 'separator' } as const;
  const template: MenuItemConstructorOptions[] = [
    {
      label: '&File',
      submenu: [
        go('New Goal', 'CmdOrCtrl+N', 'new'),
        go('Settings', 'CmdOrCtrl+,', 'settings/models'),
        line,
        { role: 'close' },
        { role: 'quit', accelerator: 'CmdOrCtrl+Q', visible: !mac },
      ],
    },
    { role: 'editMenu' },
    {
      label: '&View',
      submenu: [
        go('While You Were Away', 'CmdOrCtrl+1', 'home'),
        line,
        { role: 'resetZoom' },
        { role: 'zoomIn' },
        { role: 'zoomOut' },
        line,
        { role: 'togglefullscreen' },
      ],
    },
    { role: 'windowMenu' },
    { role: 'help', submenu: [go('Check the Sandbox', 'F1', 'settings/sandbox'), { role: 'about' }] },
  ];
  // Linux has no defaults for these.
  app.setAboutPanelOptions({ applicationName: app.name, applicationVersion: app.getVersion() });
  Menu.setApplicationMenu(Menu.buildFromTemplate(mac ? [{ role: 'appMenu' }, ...template] : template));
}

export function popUpEditMenu({ isEditable, selectionText }: ContextMenuParams): void {
  if (!isEditable && !selectionText) return;
  const roles = isEditable ? (['cut', 'copy', 'paste', 'selectAll'] as const) : (['copy'] as const);
  Menu.buildFromTemplate(roles.map((role) => ({ role }))).popup();
}
