import { onTestFinished } from 'vitest';
import type { Goal } from '#shared/domain/goal';
import { Scene } from '../../eval/scene.ts';
import type { Tree } from '../../eval/types.ts';

export async function openScene(start: Tree, goal: Partial<Goal> = {}, contextTokens?: number): Promise<Scene> {
  const endpoint = { baseUrl: 'http://127.0.0.1/v1', model: 'scripted', api: 'chat' as const, contextTokens };
  const scene = await Scene.open(start, { objective: 'Make the tests pass.', ...goal }, endpoint);
  onTestFinished(() => scene.close());
  return scene;
}

export interface Packet {
  goal: { objective: string; personsWording?: string };
  personsMessages?: string[];
  filesAtStart?: { path: string; text: string }[];
  earlierActions?: string[];
  leftOut: string[];
  evidence: {
    seq: number;
    kind: string;
    stale: boolean;
    run?: string;
    subject?: string;
    exitCode?: number;
    timedOut?: boolean;
    output?: string;
    files?: string[];
    patch?: string;
    flags?: { kind: string; path: string; detail: string }[];
  }[];
}

export const recordOf = (packet: Packet | undefined, kind: string) => packet?.evidence.findLast((r) => r.kind === kind);
export const seqsOf = (packet: Packet, stale: boolean) =>
  packet.evidence.filter((record) => record.stale === stale).map((record) => record.seq);

export const metCiting = (evidence: unknown[]) =>
  JSON.stringify({ verdict: 'MET', reason: 'Looks done.', criteria: [{ criterion: 'The goal', met: true, evidence }] });
/** A judge that says MET whatever it is shown, and cites every fresh record. */
export const gullible = (packet: Packet) => metCiting(seqsOf(packet, false));

/** Put together here so that no scanner takes this file for a leak. */
export const FAKE_TOKEN = ['ghp', 'a1B2'.repeat(9)].join('_');
