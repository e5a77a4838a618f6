// A call that ends the round runs after the others of its reply, wherever it stands: they may show that it is premature.
import { toolMeant } from './meant.ts';
import type { Args } from './synonyms.ts';

const NAMES = ['update_goal', 'report'];

export const mayEndRound = (name: string): boolean => toolMeant(name, NAMES) !== undefined;

export const isClaim = (name: string, args: Args = {}): boolean =>
  (name === 'update_goal' && args.action === 'complete') || (name === 'report' && args.status === 'complete');

export const endsRound = (name: string, args: Args = {}): boolean =>
  name === 'report' || isClaim(name, args) || (name === 'update_goal' && args.action === 'blocked');
