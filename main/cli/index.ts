#!/usr/bin/env node
import { loadBundle } from '../runs/code-cache.ts';

const { main, keepCode } = loadBundle<typeof import('./main.ts')>();

// A reader such as `head` may close the pipe early. That must not end a run.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

main(process.argv.slice(2), keepCode).then((code) => {
  // Idle connections to the model would keep the process alive.
  process.stderr.write('', () => process.stdout.write('', () => process.exit(code)));
});
