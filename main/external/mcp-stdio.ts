import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from '@modelcontextprotocol/client';
import type { StdioServerParameters } from '@modelcontextprotocol/client/stdio';
import spawn from 'cross-spawn';

const GRACE_MS = 1000;
const WINDOWS = process.platform === 'win32';

/** Ends a process group once its own input closes, which also happens when Nightjar is killed. */
const WATCHDOG =
  'read _; kill -TERM "-$1" || exit; for _ in 1 2 3 4 5; do sleep 0.2; kill -0 "-$1" || exit; done; kill -KILL "-$1"';

const exitOf = (child: ChildProcess) => new Promise((resolve) => child.once('exit', resolve).once('error', resolve));

/** The client library's transport ends only the process that it started, which for `npx` is not the server. */
export class StdioTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: Transport['onclose'];
  /** The end of what the server printed to stderr. */
  complaint = '';
  private child?: ChildProcess;
  private exited?: Promise<unknown>;
  private endGroup?: () => Promise<unknown>;

  constructor(private readonly program: StdioServerParameters) {}

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.program;
    const child = spawn(command, args, { env, cwd, detached: !WINDOWS, windowsHide: true });
    this.child = child;
    this.exited = exitOf(child);
    if (child.pid) this.watch(child.pid);
    const buffer = new ReadBuffer();
    child.stdout?.on('data', (chunk) => {
      try {
        buffer.append(chunk);
        this.deliver(buffer);
      } catch {
        this.complaint = 'It sent a message that is too large.';
        void this.close();
      }
    });
    child.stderr?.setEncoding('utf8').on('data', (text) => {
      this.complaint = (this.complaint + text).slice(-500);
    });
    child.stdin?.on('error', () => {});
    child.once('exit', () => this.endGroup?.()).once('close', () => this.onclose?.());
    await once(child, 'spawn');
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.child?.stdin?.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    this.child?.stdin?.end();
    await Promise.race([this.exited, sleep(GRACE_MS, undefined, { ref: false })]);
    await this.endGroup?.();
    this.child?.stdout?.destroy();
    this.child?.stderr?.destroy();
  }

  private deliver(buffer: ReadBuffer): void {
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Servers print log lines among their messages.
      }
    }
  }

  private watch(pid: number): void {
    if (WINDOWS) {
      this.endGroup = async () => this.child?.exitCode ?? exitOf(spawn('taskkill', ['/T', '/F', '/PID', String(pid)]));
      return;
    }
    const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'nightjar-watchdog', String(pid)], {
      env: { PATH: '/usr/bin:/bin' },
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    const done = exitOf(watchdog);
    this.endGroup = () => {
      watchdog.stdin?.destroy();
      return done;
    };
  }
}
