// Builds everything into dist/. With --no-window, only what the CLI needs.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'esbuild';
import { noticesFor } from '../packaging/notices.mjs';

process.chdir(`${import.meta.dirname}/..`);
const withWindow = !process.argv.includes('--no-window');
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

/** The files that went into any bundle. */
const sources = [];

async function bundle(entryPoints, options) {
  const { metafile } = await build({
    entryPoints,
    bundle: true,
    platform: 'node',
    target: 'node20',
    // `dependencies` are loaded from node_modules on first use; the rest is bundled, which starts faster.
    external: ['electron', ...Object.keys(dependencies)],
    logLevel: 'warning',
    metafile: true,
    // Less to parse at every start. Names stay, so that a stack trace can be read.
    minifyWhitespace: true,
    minifySyntax: true,
    ...options,
  });
  sources.push(...Object.keys(metafile.inputs));
}

async function bundleRenderer() {
  const vite = await import('vite');
  const { output } = await vite.build({ configFile: 'renderer/vite.config.ts' });
  const fromRoot = (file) => vite.normalizePath(resolve('renderer', file));
  sources.push(...output.flatMap((file) => file.moduleIds ?? file.originalFileNames.map(fromRoot)));
}

/** What is imported on first use goes into a file of its own. CommonJS libraries need `require` and `__filename`. */
const bundleMain = (entryPoints) =>
  bundle(entryPoints, {
    outdir: 'dist/main',
    format: 'esm',
    splitting: true,
    define: { __filename: 'import.meta.filename' },
    banner: {
      js: "import { createRequire as requireFor } from 'node:module'; const require = requireFor(import.meta.url);",
    },
  });

rmSync('dist/main', { recursive: true, force: true });
await Promise.all([
  bundleMain({ cli: 'main/cli/index.ts', 'readable-worker': 'main/external/readable-worker.ts' }),
  bundle(['main/sandbox/executor/index.ts'], { outfile: 'dist/executor.cjs' }),
  ...(withWindow
    ? [
        bundleMain({ desktop: 'main/desktop/index.ts' }),
        bundle(['preload/index.ts'], { outfile: 'dist/preload.cjs' }),
        bundleRenderer(),
      ]
    : []),
]);
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesFor(sources));
