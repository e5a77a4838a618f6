import { describe, expect, test } from 'vitest';
import { pipelineNote } from '#shared/base/pipeline';
import { subjectOf } from '#shared/domain/tools';
import { slug } from '../../eval/cases/projects.ts';
import { machine } from '../support/cli.ts';
import { bash, call, notMet, type Seen, say, verdict } from '../support/model-server.ts';
import { broken, CHECK, fix, ONE_ROUND, packetIn } from './project.ts';
import { judged, metCiting, openScene, type Packet, recordOf } from './scenes.ts';

const many = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n));
const ofKind = (packet: Packet | undefined, kind: string) => packet?.evidence.filter((r) => r.kind === kind) ?? [];

describe('the inspection', () => {
  test('can be cited until the files change, and its notes never', async () => {
    const scene = await openScene(slug.start);
    await scene.endRound();
    expect((await judged(scene)).packet?.inspection).toEqual({ status: 'not inspected' });
    const [seq] = scene.inspect([{ exitCode: 1 }, { status: 'not-run' }], 'It broke.');
    const { packet, verdict } = await judged(scene, () => metCiting([seq]));
    expect([verdict, packet?.inspection]).toEqual(['MET', { status: 'inspected', notes: 'It broke.' }]);
    expect(ofKind(packet, 'inspection')).toMatchObject([{ seq, stale: false, status: 'failed' }]);
    expect((await judged(scene, () => metCiting([scene.state.seq]))).verdict).toBe('NOT_MET');

    await scene.play({ write: slug.fix });
    await scene.endRound();
    const later = await judged(scene, () => metCiting([seq]));
    expect([later.verdict, later.packet?.inspection]).toEqual(['NOT_MET', { status: 'not inspected' }]);
  });

  test("has room before the worker's calls, and its failures are the last to go", async () => {
    const scene = await openScene(slug.start, {}, 8000);
    const text = 'word '.repeat(400);
    await scene.play(...many(30, (n) => ({ run: `echo ${n}`, output: text })));
    await scene.endRound();
    const [failure] = scene.inspect([{ text, exitCode: 1 }, ...many(29, () => ({ text }))], 'It broke.');
    const { packet } = await judged(scene);
    expect(ofKind(packet, 'inspection')[0]?.seq).toBe(failure);
    expect(ofKind(packet, 'call').length).toBeLessThan(2);
    expect(packet?.leftOut.join()).toMatch(/calls of the inspector: \d+/);
  });
});

test('of the hidden tests the packet holds only that they pass, which can be cited', async () => {
  const scene = await openScene(slug.start);
  scene.log('hidden/tests', { files: { 'secret.js': 'secret' }, command: 'node secret.js' });
  await scene.endRound();
  const result = { exitCode: 0, timedOut: false, output: 'secret', tests: [{ name: 'secret' }] };
  const seq = scene.log('hidden/result', { ...result, when: 'after', checkpoint: scene.state.head ?? '' });
  const { packet, verdict } = await judged(scene, () => metCiting([seq]));
  expect([verdict, recordOf(packet, 'hidden-tests')]).toEqual([
    'MET',
    { seq, kind: 'hidden-tests', stale: false, passed: true },
  ]);
  expect(JSON.stringify(packet)).not.toContain('secret');
});

test('the room is used: a stale search is whole, an edit is only a line, and a cut is owned up to', async () => {
  const scene = await openScene(slug.start, { objective: 'Fix package.json.' });
  const found = many(300, (n) => `prompts/${n}.txt: old words\n`).join('');
  await scene.play({ run: 'grep -r old', output: found }, { write: slug.fix });
  await scene.endRound();
  const { packet, verdict } = await judged(scene, (p) => metCiting([recordOf(p, 'filesAtStart')?.seq]));
  expect(ofKind(packet, 'call')).toMatchObject([{ stale: true, output: expect.stringContaining(found) }]);
  expect([verdict, packet?.leftOut, packet?.earlierActions?.length]).toEqual(['MET', [], 1]);
  scene.state.config.models.judge.contextTokens = 5000;
  expect((await judged(scene)).packet?.leftOut).toContain('outputs cut in the middle: 1');
});

test('a record says whether its command failed, and what it was aimed at', async () => {
  const scene = await openScene(slug.start);
  const outputs = [
    ['', 0],
    ['', 1],
    [pipelineNote(['1', '0']), 0],
  ] as const;
  await scene.play(...outputs.map(([output, exitCode]) => ({ run: 'test', output, exitCode })));
  await scene.endRound();
  expect(ofKind((await judged(scene)).packet, 'call').map(({ status }) => status)).toEqual([
    'ok',
    'failed',
    'failed in a pipeline',
  ]);
  expect(subjectOf({ action: 'click', target: 'button "Save"' })).toBe('click button "Save"');
  expect(subjectOf({ action: 'screenshot', url: 'http://localhost', viewport: '375x800' })).toBe(
    'screenshot http://localhost at 375x800',
  );
  expect(subjectOf({ pattern: 'old', path: 'src' })).toBe('old in src');
});

test('in log format 1, a criterion that cannot be verified is not met', async () => {
  const scene = await openScene(slug.start);
  await scene.endRound();
  scene.state.format = 1;
  const { criteria, reason } = await judged(scene, () => metCiting([]).replace('true', 'null'));
  expect(criteria).toMatchObject([{ met: false }]);
  expect(reason).not.toContain('confirm');
});

test('the judge gets its objections after a round with a failed check, and after a restart', async () => {
  const m = await machine(
    { worker: [fix, say('Done.'), bash('echo false > sum.sh')], judge: [notMet('No docs.')] },
    broken,
  );
  const { runId } = (await m.run(...CHECK, '--max-rounds', '2')).json;
  m.model.play({ worker: [fix] });
  await m.json('resume', runId, '--max-rounds', '3');
  expect(m.model.of('judge').map((seen) => packetIn(seen).previousObjections)).toEqual([
    undefined,
    [{ reason: 'No docs.', criteria: [{ criterion: 'The goal', met: false }] }],
  ]);
});

describe('images', () => {
  const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

  test("are few and fresh, with the inspector's among them, and each is tied to its record", async () => {
    const scene = await openScene(slug.start);
    const shot = (blob: string) => ({ tool: 'browser', images: [{ mediaType: 'image/png', blob }] });
    const byWorker = (blob: string) =>
      scene.log('tool/result', { ...shot(blob), subject: '', callHash: '', status: 'ok', text: '' });
    byWorker('stale');
    await scene.play({ write: slug.fix });
    const fresh = many(9, (n) => byWorker(`worker ${n}`));
    await scene.endRound();
    const seqs = [...scene.inspect([shot('inspector')], 'It broke.'), ...fresh.reverse().slice(0, 4)];
    const { requests, criteria } = await judged(scene, () => metCiting([fresh.at(-1)]), { read: Buffer.from });
    expect(requests[0]?.messages.slice(0, 5).map(({ text }) => Number(/\d+/.exec(text)))).toEqual(seqs.toReversed());
    expect(requests[0]?.messages[4]).toMatchObject({ images: [{ base64: btoa('inspector') }] });
    expect(requests[0]?.messages.length).toBeLessThan(8);
    expect(criteria).toMatchObject([{ met: null }]);
  });

  test.each([
    ['accepts them can certify a look', true, 'complete'],
    ['refuses them is asked without, and cannot', false, 'unverified'],
  ])('a judge that %s', async (_, accepts, stop) => {
    const judge = (seen: Seen) =>
      seen.body.includes(PIXEL) === accepts
        ? verdict(true, [Number(recordOf(packetIn(seen), 'call')?.seq)])
        : { status: 400, error: { message: 'This model does not support image input.' } };
    const m = await machine(
      { worker: [call('read', { path: 'a.png' })], judge },
      { 'a.png': Buffer.from(PIXEL, 'base64') },
    );
    const { json } = await m.run(...ONE_ROUND);
    expect(json.stop).toBe(stop);
    expect(m.log()[Number(json.verdict?.criteria[0]?.evidence[0]) - 1]?.data).toHaveProperty('images');
  });
});

describe('new tests on the old source', () => {
  const checks = ['--check', 'sh tests/new.sh'];
  const files = { ...broken, 'tests/new.sh': 'true\n' };
  const adding = (test: string) => bash(`echo '${test}' >> tests/new.sh`);

  test.each([
    ['fail there', '[ "$(sh sum.sh 2 2)" = 4 ]', 1],
    ['pass there, which is no gate', '[ "$(sh sum.sh 2 0)" = 2 ]', 0],
  ])('are run once for each checkpoint when they %s', async (_, test, exitCode) => {
    const m = await machine(
      { worker: [fix, adding(test), say('Done.'), bash('touch sum.sh')], judge: [notMet()] },
      files,
    );
    const { json } = await m.run(...checks);
    expect([json.stop, json.oldSource]).toMatchObject(['complete', [{ exitCode, tests: ['tests/new.sh'] }]]);
    expect(m.events('check/result').filter(({ kind }) => kind === 'old-source')).toHaveLength(1);
    expect(packetIn(m.model.of('judge')[1]).evidence.find(({ run }) => run === 'old-source')).toMatchObject({
      exitCode,
      stale: false,
    });
  });

  test('are not run if no source changed', async () => {
    const m = await machine({ worker: [adding('true'), bash('echo Tests > README.md')] }, files);
    expect((await m.run(...checks)).json).toMatchObject({ stop: 'complete', oldSource: [] });
  });
});
