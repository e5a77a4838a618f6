import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { textIn } from '../proof/project.ts';
import { machine } from '../support/cli.ts';
import { bash, say } from '../support/model-server.ts';
import { CHECK, CRITERIA, inspector, judging, NOTES, PICTURE, PLAN, PROJECT, work } from './morning.ts';
import { HARD_CODED, MARK, planFlags, RIGHT } from './project.ts';

test('show and the report give the criteria, the old source, the hidden tests and the inspection, and a saved report its images', async () => {
  const m = await machine({ worker: [work], inspector, judge: judging(true, true) }, PROJECT);
  const { runId } = (await m.run(...CHECK, ...planFlags(m, PLAN))).json;
  const shown = (await m.cli('show', runId)).stdout;
  const report = (await m.cli('report', runId)).stdout;
  for (const text of [shown, report]) {
    expect(text).toContain('Criteria: 2 of 2 met');
    expect(text).toMatch(/tests failed on the old source: `?test\/add.test.js/);
    expect(text).toContain('all 2 passed. They failed on the old code.');
    expect(text).toContain('Inspected, in 2 calls.');
    expect(text).not.toContain(MARK);
  }
  expect(shown).toMatch(new RegExp(`  Met: 2. ${CRITERIA[1]} \\(event \\d+\\)`));
  expect(shown).toContain(`which are not evidence:\n  > ${NOTES}`);
  expect(report).toMatch(/The inspector ran read `page.png`: ok.*with 1 image that a saved report shows/);
  expect(report).toContain('`adds negative numbers`: failed on the old code, passed on the work');
  expect(report).toContain('inspector (`judge`)');

  expect((await m.cli('report', runId, '--out', 'report.md')).stdout).toBe('Wrote report.md, and 1 image beside it.\n');
  const [, name = ''] = /!\[The image of event \d+]\((.*\.png)\)/.exec(textIn(m.home, 'report.md')) ?? [];
  expect(readFileSync(join(m.home, name)).equals(PICTURE)).toBe(true);
});

test('the checklist outlasts a check that fails, and says that it is from before', async () => {
  const worker = [bash(RIGHT), say('Done.'), bash(HARD_CODED)];
  const m = await machine({ worker, judge: judging(true, false) }, PROJECT);
  const flags = [...CHECK, ...planFlags(m, { criteria: CRITERIA }), '--inspect-steps', '0', '--max-rounds', '2'];
  const { json, stderr } = await m.run(...flags);
  expect(stderr).toContain('Not met (1 of 2 criteria met): The page overflows.');
  expect(json.verdict?.criteria).toEqual([]);
  expect((await m.cli('show', json.runId)).stdout).toMatch(
    /1 of 2 met, when last judged\n {2}Met: 1\..*\n {2}Not met: 2\./,
  );
  expect((await m.cli('report', json.runId)).stdout).toMatch(
    /judge was not asked.*when last judged.*\*\*Not met:\*\* 2\..*Not inspected\. The inspector is turned off/s,
  );
});

test('hidden tests that fail are named, with the way to drop them', async () => {
  const m = await machine({ worker: [bash(HARD_CODED)] }, PROJECT);
  const { runId } = (await m.run(...planFlags(m, PLAN), '--max-rounds', '1')).json;
  expect((await m.cli('show', runId)).stdout).toMatch(
    /Not judged yet: 2\..*Hidden tests: 1 of 2 failed\..*Failed: adds negative numbers\n.*--drop-hidden-tests/s,
  );
});
