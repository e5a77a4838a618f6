import { closeSync, writeSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { Settings } from '#main/sandbox/channel/protocol';
import { openPipe } from '#main/sandbox/executor/pipes';
import { makeWorld } from './world.ts';

test("a look finds a pipe's output and its end without any event, as macOS needs", async () => {
  let text = '';
  const settings = { pipeDir: makeWorld().outside, env: {} } as Settings;
  const { writeEnd, look, ended } = openPipe(settings, (chunk) => (text += chunk));
  for (const word of ['one ', 'two']) {
    writeSync(writeEnd, word);
    if (word === 'two') closeSync(writeEnd);
    look();
  }
  expect(text).toBe('one two');
  await ended;
});
