// The one process that a backend starts inside the boundary. It runs every local tool, and ends when its input does.
import { setFlagsFromString } from 'node:v8';
import { messageOf } from '#shared/base/errors';
import type { ExecutorMessage, HostMessage, Settings } from '../channel/protocol.ts';
import { dial, Wire } from '../channel/wire.ts';
import { listenForHost } from './network.ts';
import { runProbes } from './probes.ts';
import { createTools } from './tools.ts';

// A command's `pkill node` must not find the executor.
process.title = 'nightjar-executor';
// A listener keeps SIGUSR1 from opening Node's inspector, and the others from ending the executor.
for (const signal of ['SIGUSR1', 'SIGUSR2', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => {});
delete process.env.ELECTRON_RUN_AS_NODE;

let tools: ReturnType<typeof createTools> | undefined;
const running = new Map<number, AbortController>();

function exit(): never {
  tools?.endAll();
  process.exit();
}

const wire = new Wire<ExecutorMessage>(process.stdin, process.stdout, {
  side: 'executor',
  maxFrameBytes: Number.POSITIVE_INFINITY,
  onMessage: (message) => void handle(message as HostMessage),
  onChannel: dial,
  onBroken: exit,
});
process.stdin.on('end', exit).on('error', exit);
process.stdout.on('error', exit);

async function start(settings: Settings): Promise<void> {
  process.umask(settings.umask);
  process.chdir(settings.workdir);
  const proxyEnv = await listenForHost(settings, (port) => wire.connect(port));
  const env = { ...process.env, ...settings.env, ...proxyEnv } as Record<string, string>;
  tools = createTools({ ...settings, env }, (jobs) => wire.send({ type: 'jobs', jobs }));
}

async function handle(message: HostMessage): Promise<void> {
  if (message.type === 'call' && tools) {
    const { id, call, isCheck, live } = message;
    const cancel = new AbortController();
    running.set(id, cancel);
    const onOutput = live ? (text: string) => wire.send({ type: 'output', id, text }) : undefined;
    wire.send({ type: 'result', id, outcome: await tools.run(call, { signal: cancel.signal, isCheck, onOutput }) });
    running.delete(id);
  } else if (message.type === 'cancel') {
    running.get(message.id)?.abort();
  } else if (message.type === 'probe') {
    wire.send({ type: 'findings', findings: await runProbes(message.probes) });
  } else if (message.type === 'start') {
    wire.send({ type: 'started', error: await start(message.settings).then(() => undefined, messageOf) });
    // The executor mostly waits, so V8's optimisers and a growing heap gain nothing. This saves a third of its memory.
    setFlagsFromString('--semi-space-growth-factor=1 --no-opt --no-maglev');
  }
}
