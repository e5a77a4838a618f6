import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { call } from '../support/model-server.ts';

/** A project whose test fails, until `fix` is made. */
export const BASKET = {
  'package.json': JSON.stringify({ name: 'basket', type: 'module', scripts: { test: 'node --test' } }),
  'src/total.js': `/** The price of a basket, in cents. */
export function total(items, discount = 0) {
  const sum = items.reduce((cents, item) => cents + item.price, 0);
  return Math.round(sum * (1 - discount));
}
`,
  'test/total.test.js': `import assert from 'node:assert';
import test from 'node:test';
import { total } from '../src/total.js';

test('counts each item as often as it was bought', () => {
  assert.equal(total([{ price: 250, quantity: 3 }]), 750);
});
`,
};
export const GOAL = 'Make the basket total count quantities';
export const fix = call(
  'edit',
  { path: 'src/total.js', old: 'cents + item.price,', new: 'cents + item.price * item.quantity,' },
  'The total ignores `quantity`. I will multiply by it.',
);

/** A webhook that answers with these statuses, of which 0 drops the connection, and from then on with 200. */
export async function webhook(...statuses: number[]) {
  const stops: string[] = [];
  const host = await listen('127.0.0.1', async (request, response) => {
    stops.push(JSON.parse(Buffer.concat(await request.toArray()).toString()).stop);
    const status = statuses.shift() ?? 200;
    if (status) response.writeHead(status).end();
    else response.destroy();
  });
  return { setting: { url: `http://${host}/topic`, format: 'json' as const }, stops: () => stops };
}

/** A server of the test's own. The sandbox takes 127.0.0.2 for an outside host. */
export async function listen(address: string, answer: RequestListener) {
  const server = createServer(answer);
  await once(server.listen(0, address), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `${address}:${(server.address() as AddressInfo).port}`;
}
