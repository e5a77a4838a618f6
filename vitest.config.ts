import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 120_000,
    // Tests mostly wait for other processes, so one more worker than CI has cores keeps both busy.
    maxWorkers: 3,
    projects: [
      { extends: true, test: { name: 'core', include: ['tests/**/*.test.ts'], exclude: ['tests/{e2e,fixtures}/**'] } },
      {
        extends: true,
        test: {
          name: 'window',
          include: ['tests/e2e/*.test.ts'],
          testTimeout: 180_000,
          expect: { poll: { timeout: 45_000 } },
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
