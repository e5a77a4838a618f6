import { once } from 'node:events';
import { text as readAll } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { MAX_RESULT_BYTES } from '#shared/base/text';
import { makeWorld, node, sleeper } from './world.ts';

const EVENTUALLY = { timeout: 20_000 };
const savedFile = (text: string) => / in (\/.+\.log) /.exec(text)?.[1] ?? '';

test('a result holds both streams in order and ends with the exit code', async () => {
  const box = await makeWorld().start();
  const result = await box.sh('echo a; echo b >&2; printf c; exit 7');
  expect(result).toMatchObject({ ok: true, exitCode: 7, text: 'a\nb\nc\nexit code: 7' });
  expect((await box.sh('kill -SEGV $$')).exitCode).toBe(139);
  expect(await box.sh('echo \0')).toMatchObject({ ok: false, text: expect.stringMatching(/NUL/) });
});

test('a failure that a pipeline hides is noted, and the command runs as it would otherwise', async () => {
  const box = await makeWorld().start();
  const noted = (codes: string) => `[A pipeline's commands exited ${codes}.]\nexit code: 0`;
  for (const [command, text] of [
    ['(exit 3) | cat | tail', noted('3 | 0 | 0')],
    ['set -eu; cd . && false 2>&1 | tail; echo on', `on\n${noted('1 | 0')}`],
    ['yes | head -1', 'y\nexit code: 0'],
    ['IFS=,; set -T; echo "$(echo in)"; true | false | true', `in\n${noted('0 | 1 | 0')}`],
    ['false | false', 'exit code: 1'],
    ['false; echo "$? a|b"; echo "$_" "$BASH_ENV"', '1 a|b\n1 a|b \nexit code: 0'],
    [`false | cat; echo "\${PIPESTATUS[*]} $?"`, `1 0 0\n${noted('1 | 0')}`],
    ['set -x; : "|"', "+ : '|'\nexit code: 0"],
  ] as const)
    expect((await box.sh(command)).text, command).toBe(text);
});

test('calls made at once keep their own output', async () => {
  const box = await makeWorld().start();
  const numbers = [...Array(20).keys()];
  const results = await Promise.all(numbers.map((number) => box.sh(`echo ${number}`)));
  expect(results.map(({ text }) => text)).toEqual(numbers.map((number) => `${number}\nexit code: 0`));
});

test('a child left in the background neither holds the call open nor writes into a later result', async () => {
  const box = await makeWorld().start();
  const { text } = await box.sh(
    '(until [ -e go ]; do sleep 0.01; done; echo late; touch said; sleep 600) & echo ready',
  );
  expect(text).toBe('ready\nexit code: 0');
  expect((await box.sh('touch go; until [ -e said ]; do sleep 0.01; done')).text).toBe('exit code: 0');
});

test('commands survive the clearing of temporary folders, and pkill node', async () => {
  const box = await makeWorld().start();
  await box.sh('find /dev/shm "$TMPDIR" -type p -delete; [ "$PPID" -lt 9 ] && pkill -9 -P 1 node');
  expect((await box.sh('echo alive')).text).toBe('alive\nexit code: 0');
});

test("only the person's commands get pipefail and may pass the profile's time limit", async () => {
  const box = await makeWorld().start({ profile: { limits: { commandSeconds: 1 } } });
  const call = { tool: 'bash', command: 'sleep 2; false | true', timeout_seconds: 1e9 } as const;
  const [workers, isCheck] = await Promise.all([box.call(call), box.call(call, { isCheck: true })]);
  expect([workers.exitCode, isCheck.exitCode]).toEqual([124, 1]);
});

test('output is passed on while a command runs, and aborting returns it', async () => {
  const { command, count } = sleeper();
  const box = await makeWorld().start();
  const abort = new AbortController();
  const call = { tool: 'bash', command: `trap 'exit 0' TERM; echo so far; ${command} & wait` } as const;
  const result = await box.call(call, {
    signal: abort.signal,
    onOutput: (text) => text === 'so far\n' && abort.abort(),
  });
  expect(result).toMatchObject({ exitCode: 130, text: 'so far\n[Stopped.]\nexit code: 130' });
  await expect.poll(count, EVENTUALLY).toBe(0);
  expect((await box.call(call, { signal: abort.signal })).text).toMatch(/Not run/);
});

test('a job gives each piece of output once, can be waited for, and can be stopped', async () => {
  const { command, count } = sleeper();
  const box = await makeWorld().start();
  const job = async (id: string, action: 'output' | 'wait' | 'stop') =>
    (await box.call({ tool: 'job', id, action })).text;
  const first = 'echo one; touch said; until [ -e go ]; do sleep 0.01; done; echo two; exit 4';
  expect((await box.call({ tool: 'bash', command: first, background: true })).text).toBe('Started job 1.');
  await box.call({ tool: 'bash', command, background: true });
  await box.sh('until [ -e said ]; do sleep 0.01; done');
  expect(await job('1', 'output')).toBe('one\nJob 1 is still running.');
  await box.sh('touch go');
  expect(await job('1', 'wait')).toBe('two\nexit code: 4');
  expect(box.jobs()).toMatchObject([
    { id: '1', running: false, exitCode: 4 },
    { id: '2', command, running: true },
  ]);
  expect(await job('2', 'stop')).toBe('exit code: 143');
  expect(count()).toBe(0);
  expect(await job('9', 'wait')).toMatch(/no job 9/);
});

test('long output keeps its ends, and the worker can read the rest', async () => {
  const box = await makeWorld().start();
  for (const last of [50_000, 1_250_000]) {
    const { text } = await box.sh(`seq -f %.0f ${last}`);
    expect(text).toMatch(new RegExp(`^1\n2\n.*left out. All of it.*\n${last}\nexit code: 0$`, 's'));
    expect((await box.sh(`seq -f %.0f ${last} | cmp - "${savedFile(text)}"`)).exitCode).toBe(0);
    expect((await box.call({ tool: 'read', path: savedFile(text), offset: 25_000, limit: 1 })).text).toMatch(
      /^25000\t25000\n/,
    );
  }
});

test.each([
  ['200 MB of lines', 'yes 0123456789 | head -c 200000000'],
  ['one line of 20 MB', 'head -c 20000000 /dev/zero | tr "\\0" x'],
  ['binary data', 'head -c 20000000 /dev/urandom'],
])('%s is capped for the model and on disk', async (_, flood) => {
  const box = await makeWorld().start();
  const { text } = await box.sh(`echo first; ${flood}; echo last; exit 5`);
  expect(text).toMatch(/^first\n.*last\nexit code: 5$/s);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(MAX_RESULT_BYTES);
  const saved = await box.sh(`wc -c < "${savedFile(text)}"; tail -c 5 "${savedFile(text)}"`);
  expect(Number.parseInt(saved.text, 10)).toBeLessThan(10 * 2 ** 20);
  expect(saved.text).toContain('last');
});

test('only the latest long outputs stay on disk', async () => {
  const box = await makeWorld().start();
  let file = '';
  for (let count = 0; count < 20; count++) file = savedFile((await box.sh('seq 20000')).text);
  expect((await box.sh(`ls "$(dirname "${file}")" | grep -c log`)).text).toBe('16\nexit code: 0');
});

test('a failure to resolve a name explains the proxy, and is not taken for a refusal', async () => {
  const result = await (await makeWorld().start()).sh('echo getaddrinfo EAI_AGAIN; exit 1');
  expect(result).toMatchObject({ text: expect.stringContaining('$HTTPS_PROXY'), refusals: [] });
});

test('the host can talk to a server inside, with a half-close, and is told when there is none', async () => {
  const world = makeWorld();
  const box = await world.start({ profile: { openLoopback: true } });
  const server = `const server = net.createServer({ allowHalfOpen: true }, (socket) => socket.pipe(socket))
    .listen(0, '127.0.0.1', () => fs.writeFileSync('port', String(server.address().port)))`;
  await box.call({ tool: 'bash', command: node(server), background: true });
  await box.sh('until [ -s port ]; do sleep 0.01; done');
  const port = Number(world.text('port'));
  const message = 'ping 名'.repeat(1e6);
  expect((await readAll((await box.connect(port)).end(message))) === message).toBe(true);
  const closed = once((await box.connect(port)).resume(), 'close');
  await box.call({ tool: 'job', id: '1', action: 'stop' });
  await expect(box.connect(port)).rejects.toThrow(`port ${port}`);
  await box.stop();
  await closed;
});
