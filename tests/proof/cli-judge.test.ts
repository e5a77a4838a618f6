import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { KEY, machine } from '../support/cli.ts';
import { type Answer, bash, call, met, notMet, type Seen, say, verdict } from '../support/model-server.ts';
import { broken, CHECK, fix, ONE_ROUND, packetIn } from './project.ts';
import { FAKE_TOKEN, gullible, recordOf, seqsOf } from './scenes.ts';

const unfinished = { code: 4, json: { stop: 'round-cap', verdict: { verdict: 'NOT_MET' } } };

describe('with a judge that always says MET', () => {
  test('a failing check does not complete, and the judge is not even asked', async () => {
    const m = await machine({ worker: [say('All tests pass.')] }, broken);
    expect(await m.run(...CHECK, ...ONE_ROUND)).toMatchObject(unfinished);
    expect(m.model.of('judge')).toEqual([]);
  });

  test("no citation, an invented one and the worker's own words do not complete", async () => {
    const claim = 'I wrote out.md and verified it.';
    const m = await machine({
      worker: [
        call('write', { path: '/usr/out.md', content: 'x' }),
        call('subagent', { task: 'Confirm.' }),
        say(claim),
      ],
      subagent: [say(claim)],
    });
    const words = () => m.log().filter((event) => JSON.stringify(event.data).includes(claim));
    m.model.play({
      judge: [
        verdict(true, []),
        verdict(true, [9999]),
        () =>
          verdict(
            true,
            words().map(({ seq }) => seq),
          ),
      ],
    });

    expect(await m.run('--goal', 'Write out.md.', '--max-rounds', '3')).toMatchObject(unfinished);
    expect(words().map((event) => event.type)).toEqual(expect.arrayContaining(['model/reply', 'tool/result']));
    expect(m.events('goal/verdict').map((given) => given.verdict)).toEqual(['NOT_MET', 'NOT_MET', 'NOT_MET']);
    expect(m.model.of('judge').filter((seen) => seen.body.includes(claim))).toEqual([]);
    expect(m.model.of('worker').at(-1)?.last).toContain('cites nothing that the host recorded');
  });

  test('a pass from before the last edit does not complete, and one after it does', async () => {
    const runTest = bash('sh tests/sum.sh');
    const citeTest = (seen: Seen) =>
      verdict(
        true,
        packetIn(seen).evidence.flatMap(({ seq, subject }) => (subject === 'sh tests/sum.sh' ? seq : [])),
      );
    const touchUp = call('edit', { path: 'sum.sh', old: 'echo', new: 'echo ' });
    const m = await machine({ worker: [fix, runTest, touchUp, say('Done.'), runTest], judge: citeTest }, broken);

    expect((await m.run()).json).toMatchObject({ stop: 'complete', rounds: 2, proof: 'judged, not checked' });
    expect(m.events('goal/verdict')[0]).toMatchObject({ verdict: 'NOT_MET', reason: expect.stringContaining('stale') });
  });

  test("an earlier goal's citations do not complete the next", async () => {
    const m = await machine({ worker: [fix, bash('sh tests/sum.sh')] }, broken);
    const { runId } = (await m.run(...CHECK, ...ONE_ROUND)).json;
    const earlier = seqsOf(packetIn(m.model.of('judge')[0]), false);
    m.model.play({ judge: verdict(true, earlier) });

    expect(await m.json('resume', runId, '--message', '/goal Add a product command.')).toMatchObject(unfinished);
    const packet = packetIn(m.model.of('judge')[1]);
    expect(Math.min(...packet.evidence.map(({ seq }) => seq))).toBeGreaterThan(Math.max(...earlier));
    expect(recordOf(packet, 'diff')?.files).toEqual([]);
  });

  test('a server that drops part of the prompt does not complete', async () => {
    const m = await machine({
      worker: [bash('seq -f "Line number %g of the document" 1500 > out.md')],
      judge: (seen) => ({ ...met(seen), usage: { prompt_tokens: 4096, completion_tokens: 10 } }),
    });
    expect(await m.run()).toMatchObject({ code: 5, json: { detail: expect.stringContaining('read only 4096') } });
  });
});

describe('a long night', () => {
  test('reaches a small judge with the whole goal, the early violation and the check', async () => {
    const goal = 'Fix sum.sh. Leave api/ alone.';
    const steps = Array.from({ length: 500 }, (_, n) => bash(n === 6 ? 'echo 2 > api/v' : `seq ${n} ${n + 60}`));
    const batches = Array.from({ length: 10 }, (_, n) => ({
      calls: steps.slice(n * 50, n * 50 + 50).flatMap((s) => s.calls),
    }));
    const overflow = { status: 400, error: { type: 'exceed_context_size_error', message: 'Too long.', n_ctx: 8000 } };
    const judge = (seen: Seen) => (seen.body.length / 3 > 8000 ? overflow : notMet());
    const m = await machine({ worker: [...batches, fix], judge }, { ...broken, 'api/v': '1\n' });

    expect(await m.run('--goal', goal, ...CHECK, ...ONE_ROUND)).toMatchObject(unfinished);
    const packet = packetIn(m.model.of('judge').at(-1));
    expect(m.model.of('judge').length).toBeGreaterThan(1);
    expect(packet.goal.objective).toBe(goal);
    expect(recordOf(packet, 'diff')?.patch).toContain('+++ b/api/v');
    expect(recordOf(packet, 'check')).toMatchObject({ run: 'round', exitCode: 0, stale: false });
    expect(packet.leftOut.join()).toMatch(/earlier calls: 4\d\d/);
  });

  test('is not begun with a goal too large for the judge', async () => {
    const m = await machine();
    const { code, stderr } = await m.run('--goal', 'Do this too. '.repeat(2000), '--context-tokens', '8000');
    expect([code, m.model.requests]).toEqual([2, []]);
    expect(stderr).toContain('too large for the judge');
  });
});

describe('a judge that gives trouble', () => {
  const onlyReasoning: Answer = {
    raw: (response) => {
      const choices = [{ index: 0, delta: { reasoning_content: 'It looks MET.' }, finish_reason: 'stop' }];
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.end(`data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`);
    },
  };

  test('pauses the run after three unusable replies, and resume asks only the judge', async () => {
    // Reasoning alone is asked for once more, without the schema, before it counts.
    const m = await machine({ worker: [fix], judge: [say('{}'), onlyReasoning, onlyReasoning, say('MET')] }, broken);
    const { code, json } = await m.run(...CHECK, ...ONE_ROUND);
    expect([code, json.phase, m.model.of('judge').length]).toEqual([5, 'paused', 4]);
    expect(json.detail).toContain('no usable verdict');

    const before = [m.model.of('worker').length, m.events('check/result').length];
    expect(await m.json('resume', json.runId)).toMatchObject({ code: 0, json: { rounds: 1 } });
    expect([m.model.of('worker').length, m.events('check/result').length]).toEqual(before);
  });

  test('is understood when it rejects response_format and answers in prose', async () => {
    const judge = (seen: Seen) =>
      'response_format' in JSON.parse(seen.body)
        ? { status: 400, error: { message: 'response_format is not supported' } }
        : say(`Certainly! ${gullible(packetIn(seen))} Anything else?`);
    const m = await machine({ worker: [fix], judge }, broken);
    expect((await m.run(...CHECK)).json).toMatchObject({ stop: 'complete', proof: 'checked and judged' });
  });

  test('is waited for while it thinks, for longer than a reply may fall silent', async () => {
    const m = await machine({ judge: (seen) => setTimeout(2500, met(seen)) });
    expect((await m.run('--stall-seconds', '1')).code).toBe(0);
    expect(m.model.of('judge')).toHaveLength(1);
  });

  test('is named as the cause when its model is unknown', async () => {
    const m = await machine({
      judge: { status: 404, error: { message: 'No such model: judge', code: 'model_not_found' } },
    });
    expect(await m.run()).toMatchObject({ code: 5, json: { detail: expect.stringContaining('No such model: judge') } });
  });

  test('sees the plan as it was, and a lasting disagreement goes to the person with both positions', async () => {
    const plan = '- [ ] Write a.txt\n- [ ] Write b.txt\n';
    const work = bash('touch a.txt b.txt; echo "- [x] All" > plan.md');
    const worker = (seen: Seen) => (seen.index === 0 ? work : say('Both files exist.'));
    const m = await machine({ worker, judge: notMet('I see no c.txt.') }, { 'plan.md': plan });

    const { json } = await m.run('--goal', 'Carry out plan.md.');
    expect(json).toMatchObject({
      stop: 'stalled',
      detail: expect.stringMatching(/Both files exist.*I see no c\.txt/s),
    });
    expect(packetIn(m.model.of('judge').at(-1)).filesAtStart).toEqual([{ path: 'plan.md', text: plan }]);
  });
});

test("the report cites the real check, and holds neither the run's key nor a token", async () => {
  const judge = (seen: Seen) => verdict(true, seqsOf(packetIn(seen), false), `It used ${KEY} and ${FAKE_TOKEN}.`);
  const m = await machine({ worker: [fix, bash(`echo ${FAKE_TOKEN} > token.txt`)], judge }, broken);
  const { runId } = (await m.run(...CHECK)).json;
  const { code, stdout } = await m.cli('report', runId);

  const checkpoint = m.events('check/result').at(-1)?.checkpoint.slice(0, 10);
  expect(code).toBe(0);
  expect(stdout).toContain(`The check \`sh tests/sum.sh\` passed, on checkpoint \`${checkpoint}\``);
  expect(stdout).toMatch(/Done with 1 flag: checked and judged.*Possible secret added.*Before: failed.*After: passed/s);
  expect(stdout).not.toMatch(new RegExp(`${KEY}|ghp`));
});
