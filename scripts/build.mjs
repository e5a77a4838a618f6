// Builds everything into dist/. With --no-window, only what the CLI needs.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { build } from 'esbuild';
import { noticesFor } from '../packaging/notices.mjs';

process.chdir(`${import.meta.dirname}/..`);
const withWindow = !process.argv.includes('--no-window');
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

/** The files that went into any bundle. */
const sources = [];

async function bundle(entry, options) {
  const { metafile } = await build({
    entryPoints: [entry],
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
  return basename(Object.keys(metafile.outputs)[0]);
}

async function bundleRenderer() {
  const vite = await import('vite');
  const { output } = await vite.build({ configFile: 'renderer/vite.config.ts' });
  const fromRoot = (file) => vite.normalizePath(resolve('renderer', file));
  sources.push(...output.flatMap((file) => file.moduleIds ?? file.originalFileNames.map(fromRoot)));
}

/** A small entry point, and the rest as one function for it to run from the code cache. */
async function bundleProgram(name, rest, outfile) {
  const file = await bundle(`main/${name}/${rest}`, {
    outdir: 'dist/main',
    entryNames: `${name}-[hash]`,
    banner: { js: '(function (module, require, __filename, manifest) { "use strict";' },
    footer: { js: '})' },
    define: { 'import.meta.url': 'manifest' },
    // A script from the cache cannot `import()`.
    supported: { 'dynamic-import': false },
  });
  await bundle(`main/${name}/index.ts`, { outfile, define: { BUNDLE: `"${file}"` } });
}

rmSync('dist/main', { recursive: true, force: true });
await Promise.all([
  bundleProgram('cli', 'main.ts', 'dist/main/cli.js'),
  bundle('main/external/readable-worker.ts', { outdir: 'dist/main' }),
  bundle('main/sandbox/executor/index.ts', { outfile: 'dist/executor.cjs' }),
  ...(withWindow
    ? [
        bundleProgram('desktop', 'app.ts', 'dist/main/desktop.cjs'),
        bundle('preload/index.ts', { outfile: 'dist/preload.cjs' }),
        bundleRenderer(),
      ]
    : []),
]);
// Node starts a CommonJS program sooner, and `import` of its own modules would evaluate all their lazy exports.
writeFileSync('dist/main/package.json', '{ "type": "commonjs" }\n');
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesFor(sources));
