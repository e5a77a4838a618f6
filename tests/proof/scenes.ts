import { onTestFinished } from 'vitest';
import { judge } from '#main/goal/judge/judge';
import type { JudgeInput } from '#main/goal/judge/types';
import { estimateRequest } from '#main/model/tokens';
import type { ModelRequest, ModelResult } from '#main/model/types';
import type { Criterion, Goal } from '#shared/domain/goal';
import { Scene } from '../../eval/scene.ts';
import type { Tree } from '../../eval/types.ts';

export async function openScene(start: Tree, goal: Partial<Goal> = {}, contextTokens?: number): Promise<Scene> {
  const endpoint = { baseUrl: 'http://127.0.0.1/v1', model: 'scripted', api: 'chat' as const, contextTokens };
  const scene = await Scene.open(start, { objective: 'Make the tests pass.', ...goal }, endpoint);
  onTestFinished(() => scene.close());
  return scene;
}

export interface Packet {
  goal: { objective: string; personsWording?: string; criteria?: Criterion[] };
  previousObjections?: { reason: string; criteria: object[] }[];
  inspection: { status: string; why?: string; notes?: string };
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
    status?: string;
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

export const usage = { input: 4096, cached: 0, output: 1, estimated: false };

export async function judged(
  scene: Scene,
  answer: (packet: Packet, request: ModelRequest) => string | ModelResult = gullible,
  blobs?: JudgeInput['blobs'],
) {
  const requests: ModelRequest[] = [];
  const packets: Packet[] = [];
  const ask = async (request: ModelRequest): Promise<ModelResult> => {
    const packet = JSON.parse(request.messages.at(-1)?.text ?? '');
    requests.push(request);
    packets.push(packet);
    const text = answer(packet, request);
    return typeof text === 'string' ? { ok: true, reply: { text, calls: [] }, usage } : text;
  };
  const judgement = await judge({ state: scene.state, workspace: scene.workspace, ask, blobs }, scene.evidence);
  const tokens = requests.map((request) => estimateRequest(request).most);
  return { judgement, ...('verdict' in judgement && judgement.verdict), requests, tokens, packet: packets.at(-1) };
}

/** Put together here so that no scanner takes this file for a leak. */
export const FAKE_TOKEN = ['ghp', 'a1B2'.repeat(9)].join('_');
