import { loadBundle } from '../runs/code-cache.ts';

const { launch, keepCode } = loadBundle<typeof import('./app.ts')>();
launch(keepCode);
