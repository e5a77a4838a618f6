import { NightjarError } from '#shared/base/errors';
import { headAndTail } from '#shared/base/text';
import { windowOf } from '#shared/domain/model';
import { estimateTokens } from '../../model/tokens.ts';
import type { Evidence } from './evidence.ts';
import { readFiles } from './files.ts';
import { tokensOf } from './fit.ts';
import { type Picture, picturesOf } from './images.ts';
import { freshCalls, packetOf } from './packet.ts';
import { ASK_AGAIN, JUDGE_PROMPT, REPLY_SCHEMA } from './prompt.ts';
import { replyIn } from './reply.ts';
import type { JudgeInput, Judgement } from './types.ts';
import { verified } from './verify.ts';

const ASSUMED_WINDOW = 32_000;
/** The packet has a limit even in a large window: it is paid for each round, and models read long ones less well. */
const LARGEST_WINDOW = 128_000;
const ASKS = 3;

/** The tokens that a window leaves for the packet, after the prompt and the reply. */
function roomIn(window: number): number {
  const reply = Math.min(window / 5, 8000);
  return Math.floor(Math.min(window, LARGEST_WINDOW) - reply - estimateTokens(JUDGE_PROMPT + ASK_AGAIN));
}

/** Why a goal cannot be judged in this window, if it cannot. The goal is never cut, and evidence needs half the room. */
export function goalTooLarge(objective: string, contextTokens: number | undefined): string | undefined {
  const window = contextTokens ?? ASSUMED_WINDOW;
  const most = Math.max(0, Math.floor(roomIn(window) / 2));
  const tokens = tokensOf(objective);
  if (tokens <= most) return undefined;
  return `The goal is too large for the judge: about ${tokens} tokens, where a context window of ${window} has room for ${most}. Shorten it, or set a larger context window.`;
}

const tokensIn = (pictures: Picture[]) => pictures.reduce((sum, { message }) => sum + estimateTokens(message), 0);

const error = (reason: string): Judgement => ({ verdict: { verdict: 'ERROR', reason, criteria: [] } });

export async function judge({ state, workspace, ask, blobs }: JudgeInput, evidence: Evidence): Promise<Judgement> {
  const { goal, goalStart: from, head: to } = state;
  if (!goal || !from || !to) throw new NightjarError('illegal', 'There is no goal to judge.');
  const words = [goal.objective, goal.personsWording, ...(goal.criteria ?? []).map(({ text }) => text)].join('\n');
  const flagged = state.fileFlags.map((flag) => flag.path);
  const files = await readFiles(workspace, { from, to, folder: state.folder }, words, flagged);
  const subjects = await workspace.recentSubjects();

  let room = roomIn(windowOf(state.config.models.judge) ?? ASSUMED_WINDOW);
  let refusal = '';
  for (let unusable = 0; ; ) {
    const withImages = freshCalls(state, evidence).filter(({ images }) => images?.length);
    const offered = picturesOf(withImages, blobs, room / 3);
    // In a small window, the evidence needs the room more than the log's style does.
    const style = subjects.length > 0 && tokensOf(subjects) < room / 20 ? { recentCommits: subjects } : undefined;
    const forEvidence = room - tokensIn(offered) - (style ? tokensOf(style) : 0);
    const packet = { ...packetOf({ ...state, goal }, evidence, files, forEvidence), ...style };
    const pictures = offered.filter(({ seqs }) => packet.evidence.some(({ seq }) => seqs.includes(seq)));
    const text = JSON.stringify(packet);
    const tokens = estimateTokens(text) + tokensIn(pictures);
    if (tokens > room) {
      return error(`The judge's context window is too small for the goal, its checks and its flags. ${refusal}`.trim());
    }
    const system = unusable > 0 ? JUDGE_PROMPT + ASK_AGAIN : JUDGE_PROMPT;
    const messages = [...pictures.map(({ message }) => message), { role: 'user' as const, text }];
    const result = await ask({ system, messages, jsonSchema: REPLY_SCHEMA });

    if (!result.ok) {
      const { failure } = result;
      if (failure.kind === 'fatal') return error(`The judge could not be asked: ${failure.message}`);
      if (failure.kind !== 'overflow') return { failure };
      // The estimate was wrong or the window is smaller than we thought: either way the next packet must be smaller.
      room = Math.min(Math.floor(tokens * 0.6), roomIn(failure.contextTokens ?? Infinity));
      refusal = failure.message;
      continue;
    }
    const reply = replyIn(result.reply.text, text);
    if (reply?.verdict === 'MET' && result.promptDropped) {
      return error(
        `The judge's server read only ${result.usage.input} of about ${tokens + estimateTokens(system)} tokens, so its MET is not trusted. Raise the server's context length, or set the judge's context window to what the server keeps.`,
      );
    }
    if (reply) {
      const seen = pictures.filter(({ message }) => !message.images?.some((one) => result.unseen?.includes(one)));
      const isUnseen = (seq: number) =>
        withImages.some((call) => call.seq === seq) && !seen.some(({ seqs }) => seqs.includes(seq));
      const records = packet.evidence.map(({ seq, stale }) => ({ seq, stale, unseen: isUnseen(seq) }));
      return { verdict: verified(reply, records, goal.criteria, { mayAskPerson: state.format > 1 }) };
    }
    if (++unusable === ASKS) {
      const last = result.reply.text.trim();
      const what = last ? `The last was: ${headAndTail(last, 300)}` : 'The last had no text.';
      return error(`The judge gave no usable verdict in ${ASKS} replies. ${what}`);
    }
  }
}
