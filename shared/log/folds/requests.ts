import type { OpenRequest, RunState } from '../state.ts';
import type { Folds } from './types.ts';

const MAX_DECISIONS = 500;

const update = (state: RunState, id: string, change: Partial<OpenRequest>) => ({
  requests: state.requests.map((request) => (request.id === id ? { ...request, ...change } : request)),
});

/** What stays when the open requests become void. The worker has still to be told of these. */
export const toBeTold = ({ requests }: RunState): OpenRequest[] =>
  requests.filter(({ status }) => status === 'denied' || status === 'spent');

export const requestFolds = {
  'request/made': (state, { data }, time) => ({ requests: [...state.requests, { ...data, status: 'pending', time }] }),
  'request/reviewed': (state, { data: { id, ...opinion } }) => ({
    ...update(state, id, { opinion }),
    reviewerDenials: opinion.decision === 'deny' ? state.reviewerDenials + 1 : 0,
  }),
  'request/decided': (state, { seq, source, data: { id, approved, note } }) => {
    const by = source.kind === 'human' ? 'human' : 'reviewer';
    const decided = state.requests.filter((request) => request.id === id);
    return {
      ...update(state, id, { status: approved ? 'approved' : 'denied', note }),
      ...(by === 'human' && { reviewerDenials: 0 }),
      decisions: [
        ...state.decisions.slice(-MAX_DECISIONS),
        ...decided.map(({ digest, tool, needs }) => ({ id, digest, tool, needs, seq, approved, by }) as const),
      ],
    };
  },
  'grant/spent': (state, { data }) => {
    const written = state.requests.find(({ id }) => id === data.id)?.needs.write ?? [];
    const grantedWrites = [...new Set([...state.grantedWrites, ...written])].slice(-MAX_DECISIONS);
    const decisions = state.decisions.map((one) => (one.id === data.id ? { ...one, spent: true } : one));
    return { ...update(state, data.id, { status: 'spent' }), grantedWrites, decisions };
  },
} satisfies Folds;
