import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

import type { Parsed } from '#shared/api/api';
import { DEMO_URL } from './model.ts';

export const DEMO_PREFIX = 'nightjar-demo-';

// In shell, because that is the one language that every sandbox has.
const FILES = {
  'invoices/total.sh': `#!/bin/sh
# Prints the total of an invoice in cents, with tax. Each line is: item,quantity,cents
TAX_PERCENT=0
sum=0
while IFS=, read -r item quantity cents; do
  sum=$((sum + cents))
done < "$1"
echo $((sum * (100 + TAX_PERCENT) / 100))
`,
  'invoices/test.sh': `#!/bin/sh
failures=0
expect() {
  actual=$(sh total.sh "samples/$1.csv")
  if [ "$actual" = "$2" ]; then echo "ok - $1"; else echo "not ok - $1: expected $2, got $actual"; failures=1; fi
}
expect empty 0
expect one-lamp 4800
expect camping 9960
exit $failures
`,
  'invoices/samples/empty.csv': '',
  'invoices/samples/one-lamp.csv': 'lamp,1,4000\n',
  'invoices/samples/camping.csv': 'tent peg,12,150\nlantern,2,3250\n',
  'finance/tax-rate.txt': 'Tax on invoices: 20 percent\n',
};

/** The folders of demos that have no run yet. They go when the process ends. */
const unstarted = new Set<string>();

function removeUnstarted(): void {
  for (const folder of unstarted) rmSync(folder, { recursive: true, force: true });
}

/** From now on a demo's project lasts as long as its run. Any other workspace is unaffected. */
export const keepDemoProject = (workspace: string) => void unstarted.delete(dirname(workspace));

/** Writes a small broken project to a temporary folder, with a file beside it that the sandbox does not show. */
export function demoInput(): Parsed<'start'> {
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), DEMO_PREFIX)));
  unstarted.add(folder);
  process.off('exit', removeUnstarted).on('exit', removeUnstarted);
  for (const [path, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const endpoint = {
    baseUrl: DEMO_URL,
    model: 'scripted demo model',
    api: 'chat',
    prices: { input: 0, output: 0 },
  } as const;
  return {
    workspace: join(folder, 'invoices'),
    narrow: true,
    objective:
      'Demo with a scripted model: make the invoice totals right, without changing the tests. ' +
      `The tax rate is in ${join(folder, 'finance', 'tax-rate.txt')}`,
    checks: ['sh test.sh'],
    maxRounds: 5,
    models: { worker: endpoint, judge: endpoint, reviewer: endpoint },
  };
}
