import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { sep } from 'node:path';
import { findTrustedProgram } from '../base/files/paths.ts';

/** The state is ES_CONTINUOUS with ES_SYSTEM_REQUIRED, and lasts as long as the thread that sets it. */
const POWERSHELL = `$api = Add-Type -PassThru -Name Power -MemberDefinition '[DllImport("kernel32.dll")] public static extern uint SetThreadExecutionState(uint state);'
$null = $api::SetThreadExecutionState(2147483649); $null = [Console]::In.ReadToEnd()`;

/** Each holds off sleep until its input ends, which it does however this process ends. */
function inhibitor(): [program: string, ...args: string[]] {
  if (process.platform === 'darwin') return ['caffeinate', '-i', '/bin/cat'];
  if (process.platform === 'win32')
    return ['powershell', '-NoProfile', '-EncodedCommand', Buffer.from(POWERSHELL, 'utf16le').toString('base64')];
  return ['systemd-inhibit', '--what=sleep:idle', '--who=Nightjar', '--why=A run is going', '/bin/cat'];
}

/** Keeps the computer awake, though not its display, for as long as this process lives. */
export function keepAwake(untrusted: string[], onRefused: () => void): void {
  const [name, ...args] = inhibitor();
  const program = findTrustedProgram(name, untrusted);
  // A system without it, or that systemd has not booted, such as a container, has nothing that would put it to sleep.
  if (!program) return;
  const onEnd = () => (process.platform !== 'linux' || existsSync('/run/systemd/system')) && onRefused();
  // In a session of its own, a hang-up that the run outlives does not reach it.
  const detached = process.platform !== 'win32';
  spawn(program, args, { cwd: sep, stdio: ['pipe', 'ignore', 'ignore'], detached, windowsHide: true })
    .on('error', onEnd)
    .on('exit', onEnd);
}
