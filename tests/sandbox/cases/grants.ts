import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeWorld, SECRET } from '../world.ts';
import { expectRefused, type Subject } from './subject.ts';

export function grantCases({ start, newDriver }: Subject): void {
  function withNeighbour() {
    const world = makeWorld({ '../../outside/neighbour': SECRET, '../../outside/file': 'one\n' });
    return { world, file: join(world.outside, 'file') };
  }

  test('a grant to read a file opens neither its neighbour nor writing', async () => {
    const { world, file } = withNeighbour();
    const box = await start(world, { grant: { read: [file] } });
    expect((await box.call({ tool: 'read', path: file })).text).toBe('1\tone\n');
    expectRefused(await box.sh(`cat ${world.outside}/neighbour`));
    expectRefused(await box.sh(`echo x >> ${file}`));
  });

  test('a grant to write a file lets bash and edit change that file alone', async () => {
    const { world, file } = withNeighbour();
    const box = await start(world, { grant: { write: [file] } });
    await box.sh(`echo two >> ${file}`);
    await box.call({ tool: 'edit', path: file, old: 'one', new: '1' });
    expectRefused(await box.sh(`cat ${world.outside}/neighbour; echo x > ${world.outside}/other`));
    await box.stop();
    expect([world.text(file), readdirSync(world.outside).sort()]).toEqual(['1\ntwo\n', ['file', 'neighbour']]);
  });

  test('a grant to write a new file makes it and its folders, and nothing if it goes unused', async () => {
    const { world } = withNeighbour();
    const [used, empty, unused] = [`${world.outside}/a/b/used`, `${world.home}/empty`, `${world.outside}/c/d/unused`];
    const box = await start(world, { grant: { write: [used, empty, unused] } });
    await box.call({ tool: 'write', path: used, content: 'new' });
    await box.sh(`: > ${empty}`);
    expectRefused(await box.sh(`echo x > ${world.outside}/a/b/other`));
    await box.stop();
    expect([world.text(used), world.text(empty)]).toEqual(['new', '']);
    expect(readdirSync(world.outside).sort()).toEqual(['a', 'file', 'neighbour']);
  });

  test('what was made for a grant goes at the next start if Nightjar was killed, and not while it is in use', async () => {
    const [{ world }, driver] = [withNeighbour(), newDriver()];
    await start(world, { grant: { write: [`${world.outside}/killed/file`] } }, driver);
    driver.child.kill('SIGKILL');
    await start(world, { grant: { write: [`${world.outside}/live`] } });
    await start(world, { home: 'clean' });
    expect(readdirSync(world.outside).sort()).toEqual(['file', 'live', 'neighbour']);
  });

  test('a grant reads a .env file that the private copy left out, and leaves no trace there', async () => {
    const world = makeWorld();
    const workspace = world.copy();
    const env = world.put('.env', SECRET);
    const box = await start(world, { workspace, grant: { read: [env] } });
    expect((await box.call({ tool: 'read', path: env })).text).toBe(`1\t${SECRET}`);
    await box.stop();
    expect(readdirSync(workspace.root)).toEqual([]);
  });

  test("no grant opens credentials or Nightjar's data", async () => {
    const world = makeWorld();
    await expect(start(world, { grant: { read: [`${world.home}/.ssh/id_test`] } })).rejects.toThrow(/credentials/);
    await expect(start(world, { grant: { write: [`${world.dataDir}/x`] } })).rejects.toThrow(/Nightjar's data/);
  });
}
