import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { eventually, writeFiles } from '../support/cli.ts';

/** A bus that starts no service by itself, so that no notification server or keyring but the test's own is there. */
const busConfig = (socket: string) => `<busconfig><type>session</type><listen>unix:path=${socket}</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`;

/** Xfce's panel in the top left corner, with nothing on it but the tray. */
const PANEL = `<channel name="xfce4-panel" version="1.0"><property name="configver" type="int" value="2"/>
<property name="panels" type="array"><value type="int" value="1"/><property name="panel-1" type="empty">
<property name="position" type="string" value="p=6;x=0;y=0"/><property name="position-locked" type="bool" value="true"/>
<property name="plugin-ids" type="array"><value type="int" value="1"/></property></property></property>
<property name="plugins" type="empty"><property name="plugin-1" type="string" value="systray"/></property></channel>`;

/** A desktop of the test's own: a display, a message bus and, unless it is left out, a real notification server. */
export async function desktopSession(
  root: string,
  base: NodeJS.ProcessEnv,
  { notifications = true, keychain = false, panel = false },
) {
  const env = { ...base };
  const children: ChildProcess[] = [];
  // The panel saves its settings as it ends, which must be over before its folder is removed.
  onTestFinished(async () => {
    for (const child of children.toReversed()) if (child.kill()) await once(child, 'exit');
  });
  function start(command: string, ...args: string[]) {
    const child = spawn(command, args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
    children.push(child);
    return child.stdout;
  }
  const firstLine = async (command: string, ...args: string[]) =>
    String(await once(start(command, ...args), 'data')).trim();

  env.DISPLAY = `:${await firstLine('Xvfb', '-displayfd', '1', '-screen', '0', '1400x1000x24', '-noreset')}`;
  writeFileSync(join(root, 'bus.conf'), busConfig(join(root, 'bus')));
  env.DBUS_SESSION_BUS_ADDRESS = await firstLine(
    'dbus-daemon',
    `--config-file=${join(root, 'bus.conf')}`,
    '--print-address',
  );

  const run = (command: string, ...args: string[]) =>
    execFileSync(command, args, { env, encoding: 'utf8', stdio: 'pipe' });
  const ask = (name: string, ...call: string[]) =>
    run('dbus-send', '--session', '--print-reply', `--dest=${name}`, ...call);
  const dunstctl = (...args: string[]) => run('dunstctl', ...args);
  let printed = '';
  if (notifications) {
    writeFileSync(join(root, 'dunstrc'), '[global]\nstack_duplicates = false\n[urgency_normal]\ntimeout = 0\n');
    start('dunst', '-print', '-config', join(root, 'dunstrc')).on('data', (chunk) => {
      printed += chunk;
    });
    await eventually(() => dunstctl('count'));
  }

  if (keychain) {
    env.XDG_CURRENT_DESKTOP = 'GNOME';
    start('bash', '-c', 'exec gnome-keyring-daemon --foreground --unlock --components=secrets < <(printf password)');
    const alias = ['/org/freedesktop/secrets', 'org.freedesktop.Secret.Service.ReadAlias', 'string:default'];
    await eventually(() => expect(ask('org.freedesktop.secrets', ...alias)).toContain('collection'));
  }

  if (panel) {
    const answering = (name: string) => eventually(() => ask(name, '/', 'org.freedesktop.DBus.Peer.Ping'));
    env.XDG_CONFIG_HOME = join(root, 'config');
    writeFiles(env.XDG_CONFIG_HOME, { 'xfce4/xfconf/xfce-perchannel-xml/xfce4-panel.xml': PANEL });
    start('sh', '-c', 'exec /usr/lib/*/xfce4/xfconf/xfconfd');
    await answering('org.xfce.Xfconf');
    start('xfce4-panel', '--disable-wm-check', '--sm-client-disable');
    await answering('org.kde.StatusNotifierWatcher');
  }

  return {
    env,
    /** The real pointer and keyboard, for what is not in the page. */
    xdotool: (...args: string[]) => run('xdotool', ...args),
    /** The title of every notification that the server has been given. */
    titles: () => [...printed.matchAll(/summary: '(.*)'/g)].map(([, title]) => title),
    bodies: () => [...printed.matchAll(/body: '(.*)'/g)].map(([, body]) => body),
    onScreen: () => Number(dunstctl('count', 'displayed')),
    /** As with a real click, the notification then goes. */
    click: () => dunstctl('action', '0') + dunstctl('close'),
  };
}
