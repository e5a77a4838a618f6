import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseList } from '#shared/lists/markdown';
import { machine } from '../support/cli.ts';
import { call, capable } from '../support/model-server.ts';

test('the items that the planner proposes for a large goal are saved as a list', async () => {
  const items = [
    { objective: 'Add the table.\n\nKeep the old one.', checks: ['test `ls | wc -l` = 2'] },
    { objective: 'Use it.', checks: [] },
  ];
  const m = await machine({ ...capable, planner: call('propose_plan', { criteria: ['It works.'], steps: items }) });
  const { code, stdout } = await m.cli('plan', ...m.flags('--out-list', 'list.md'));
  expect([code, parseList(readFileSync(join(m.home, 'list.md'), 'utf8'))]).toEqual([0, items]);
  expect(stdout).toContain('2. "Use it."');
});
