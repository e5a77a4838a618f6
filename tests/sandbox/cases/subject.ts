import type { SpawnOptions } from 'node:child_process';
import { expect } from 'vitest';
import type { LocalResult } from '#main/sandbox/types';
import type { BackendName } from '#shared/domain/boundary';
import type { startDriver } from '../remote.ts';
import { SECRET, type StartOptions, type World } from '../world.ts';

type Driver = ReturnType<typeof startDriver>;

/** A backend, and the user who runs it. */
export interface Subject {
  backend: BackendName;
  uid: number;
  newDriver(options?: SpawnOptions): Driver;
  start(world: World, options?: StartOptions, using?: Driver): ReturnType<Driver['start']>;
}

/** It failed, for another reason than a missing program, and showed nothing. */
export function expectRefused(result: LocalResult): void {
  expect(result.ok && result.exitCode === undefined, result.text).toBe(false);
  expect([0, 127], result.text).not.toContain(result.exitCode);
  expect(result.text).not.toContain(SECRET);
}
