// Times the workspace in a process of its own, bundled as the product is. It prints the times as JSON.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openWorkspace } from '#main/workspace/workspace';
import { defaultProfile } from '#shared/domain/profile';

const [action, origin = '', stateDir = ''] = process.argv.slice(2);
const profile = defaultProfile();
const workspace = openWorkspace({ origin, stateDir, inPlace: false, profile, exclude: [], dataDir: dirname(stateDir) });

async function prepare() {
  const started = performance.now();
  let copy = 0;
  const onProgress = () => {
    copy = performance.now() - started;
  };
  await workspace.prepare({ signal: new AbortController().signal, onProgress });
  return { copy, ready: performance.now() - started };
}

async function checkpointAfterEdit() {
  writeFileSync(join(workspace.root, 'p0/m0/f0.js'), `${performance.now()}\n`);
  const started = performance.now();
  await workspace.checkpoint();
  return performance.now() - started;
}

const checkpoints = async () => ({ first: await checkpointAfterEdit(), later: await checkpointAfterEdit() });
console.log(JSON.stringify(await (action === 'prepare' ? prepare() : checkpoints())));
