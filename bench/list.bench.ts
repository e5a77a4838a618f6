import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { openWorkspace } from '#main/workspace/workspace';
import { defaultProfile } from '#shared/domain/profile';
import { machine, writeFiles } from '../tests/support/cli.ts';
import { benchmark, grouped, medians, report, scaled, timed } from './measure.ts';
import { sourceText } from './steps.ts';

benchmark('list', async () => {
  const files = Array.from({ length: scaled(50_000) }, (_, index) => [
    `${index % 50 ? 'node_modules' : 'src'}/p${Math.floor(index / 1000)}/m${Math.floor(index / 20)}/f${index}.js`,
    sourceText(22, `file${index}line`),
  ]);
  const { root, project, data } = await machine({}, { ...Object.fromEntries(files), '.gitignore': 'node_modules\n' });
  const shared = { origin: project, inPlace: false, profile: defaultProfile(), exclude: [], dataDir: data };
  const stateDirOf = (item: number) => join(data, `${item}`);
  const open = (item: number) => openWorkspace({ ...shared, stateDir: stateDirOf(item), listDir: join(data, 'list') });
  let item = 0;
  let { id: checkpoint } = await open(item).prepare({});

  async function handOn(isBuiltOn: boolean): Promise<number> {
    const [holder, stateDir] = [open(item), stateDirOf(item++)];
    writeFiles(holder.root, { 'src/new.js': `${item}`, 'node_modules/p0/m0/f1.js': `${item}` });
    return timed(async () => {
      const { id } = await holder.checkpoint();
      if (isBuiltOn) checkpoint = id;
      await open(item).takeCopy({ checkpoint, isNew: true, holder: { stateDir, isBuiltOn } });
      await open(item).prepare({});
    });
  }

  const { cp, proven, aside } = await medians<'cp' | 'proven' | 'aside'>(5, async (turn) => {
    execFileSync('sync');
    const cp = await timed(() => execFileSync('cp', ['-a', project, join(root, `cp-${turn}`)]));
    execFileSync('sync');
    return { cp, proven: await handOn(true), aside: await handOn(false) };
  });
  const against = { baseline: ['`cp -a`', cp] as [string, number], target: { ratio: 0.25 } };
  report('list', `Handing a copy of ${grouped(files.length)} files on from a proven item`, {
    value: proven,
    ...against,
  });
  report('list', 'The same, from one that was set aside', { value: aside, ...against });
});
