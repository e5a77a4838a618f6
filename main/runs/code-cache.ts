// Node's own compile cache is missing from Node 20, and holds no function that is first compiled when it is called.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';

import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { attempt } from '../sandbox/system-error.ts';
import { defaultDataDir } from './paths.ts';

/** The build sets it to the file that holds the rest of the program. Its name is a word, a dash and a hash. */
declare const BUNDLE: string;

/** Runs the bundle. `keepCode` saves what has been compiled by then for later starts, unless an earlier one has. */
export function loadBundle<Exports>(): Exports & { keepCode(): void } {
  const filename = join(__dirname, BUNDLE);
  // With Nightjar's data, where no sandbox can write.
  const cache = join(defaultDataDir(process.env), 'code-cache', `${BUNDLE.split('-')[0]}-${process.versions.v8}`);
  // V8 compares only the length of the source, so the file begins with the bundle's name.
  const label = Buffer.from(BUNDLE);
  const kept = attempt(() => readFileSync(cache));
  const cachedData = kept?.subarray(0, label.length).equals(label) ? kept.subarray(label.length) : undefined;
  const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
  let isKept = script.cachedDataRejected === false;

  function keepCode(): void {
    if (isKept) return;
    isKept = true;
    attempt(() => {
      mkdirSync(dirname(cache), { recursive: true, mode: 0o700 });
      // V8 would run a torn file.
      writeFileSync(`${cache}.${process.pid}`, Buffer.concat([label, script.createCachedData()]), { flush: true });
      renameSync(`${cache}.${process.pid}`, cache);
    });
  }

  const module = { exports: {} as Exports };
  // The last stands for `import.meta.url`, from which `#executor` and the like are resolved.
  script.runInThisContext()(module, require, filename, join(__dirname, '../../package.json'));
  return { ...module.exports, keepCode };
}
