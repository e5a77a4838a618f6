// Node gives a child sockets, on which `echo > /dev/stderr` fails, and one for each stream, which loses their order.
// So a command writes both streams to a named pipe.
import { execFileSync } from 'node:child_process';
import { constants, lstatSync, mkdirSync, openSync, readSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { join } from 'node:path';
import { attempt } from '../../base/attempt.ts';
import type { Settings } from '../channel/protocol.ts';

const LOOK_EVERY_MS = 100;
const MAX_READS_A_LOOK = 16;

const free: string[] = [];
let made = 0;
/** Every pipe is read into this one buffer, so a flood of output allocates nothing. */
const buffer = Buffer.allocUnsafe(64 * 1024);

function takePipe({ pipeDir, env }: Settings): string {
  for (let path = free.pop(); path; path = free.pop()) {
    // A command may have removed it.
    if (lstatSync(path, { throwIfNoEntry: false })?.isFIFO()) return path;
  }
  const path = join(pipeDir, `.pipe-${++made}`);
  mkdirSync(pipeDir, { recursive: true });
  execFileSync('mkfifo', ['-m', '600', path], { env: { PATH: `/usr/bin:/bin:${env.PATH}` }, stdio: 'ignore' });
  return path;
}

/** The caller must close `writeEnd`. `ended` resolves when every writer has. */
export function openPipe(settings: Settings, onData: (chunk: Buffer) => void) {
  const path = takePipe(settings);
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writeEnd = openSync(path, constants.O_WRONLY);
  const onread = { buffer, callback: (length: number) => void onData(buffer.subarray(0, length)) };
  const socket = new Socket({ fd, readable: true, writable: false, onread } as SocketConstructorOpts);
  /** On macOS no event tells of a named pipe's end, so it has to be looked for. */
  function look(): void {
    for (let reads = 0; reads < MAX_READS_A_LOOK && !socket.destroyed; reads++) {
      const length = attempt(() => readSync(fd, buffer));
      if (length === undefined) return;
      if (length === 0) socket.destroy();
      else onData(buffer.subarray(0, length));
    }
  }
  const timer = process.platform === 'darwin' ? setInterval(look, LOOK_EVERY_MS) : undefined;
  socket.on('close', () => {
    clearInterval(timer);
    free.push(path);
  });
  const ended = new Promise<void>((resolve) => {
    for (const event of ['end', 'close', 'error']) socket.on(event, () => resolve());
  });
  return { writeEnd, look, ended };
}
