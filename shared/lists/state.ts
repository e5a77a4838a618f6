// What a list's log comes to, and which events may follow.
import { NIGHT_MS } from '../log/folds/run.ts';
import type { ListEvent, ListEventData, ListEventType } from './events.ts';

export type Item = ListEventData<'item/changed'> & { runId?: string };

/** Items that have started come first, in the order in which they did. */
export interface ListState extends Omit<ListEventData<'list/created'>, 'items'>, ListEventData<'list/going'> {
  items: Item[];
  lastId: number;
  seq: number;
  createdAt: number;
  updatedAt: number;
  /** When a person set it going. Whether that process lives is not in the log. */
  goingSince?: number;
  deadline: number;
  stopped?: ListEventData<'list/stopped'> & { time: number };
  accepting?: ListEventData<'list/accepting'>;
  accepts: ListEventData<'list/accepted'>[];
}

const BY_HOST: ListEventType[] = ['list/stopped', 'list/accepted', 'item/started'];

export const waitingIn = ({ items }: ListState): Item[] => items.filter(({ runId }) => runId === undefined);

export function listFaultOf(state: ListState | undefined, event: ListEvent): string | false | undefined {
  const { kind } = event.source;
  if (kind !== (BY_HOST.includes(event.type) ? 'host' : 'human'))
    return `a ${event.type} event cannot come from ${kind}`;
  if (event.type === 'list/created') return state && 'the list was already created';
  if (!state) return 'the log does not begin with list/created';
  const waiting = waitingIn(state).map(({ id }) => id);

  switch (event.type) {
    case 'list/going':
      return state.goingSince !== undefined && 'the list is already going';
    case 'list/accepted':
      return !state.accepting && 'no person accepted it';
    case 'item/added':
      return event.data.items.some(({ id }, at) => id !== state.lastId + at + 1) && 'a new item needs a new id';
    case 'item/changed':
    case 'item/dropped':
      return !waiting.includes(event.data.id) && 'that item is not waiting';
    case 'item/ordered': {
      const { ids } = event.data;
      const isWhole = ids.length === waiting.length && waiting.every((id) => ids.includes(id));
      return !isWhole && 'the order must name each waiting item once';
    }
    case 'item/started':
      if (state.goingSince === undefined) return 'no person set the list going';
      return event.data.id !== waiting[0] && 'that item is not the next';
    default:
      return undefined;
  }
}

function changesBy(state: ListState, event: Exclude<ListEvent, { type: 'list/created' }>, time: number) {
  const { items } = state;
  const { until } = state.config.budgets;
  switch (event.type) {
    case 'list/config': {
      const next = event.data.config.budgets.until;
      return { ...event.data, deadline: next === until ? state.deadline : (next ?? time + NIGHT_MS) };
    }
    case 'list/going': {
      const { startAt, anyway } = event.data;
      const deadline = until ?? Math.max(time, startAt ?? 0) + NIGHT_MS;
      return { startAt, anyway, deadline, goingSince: time, stopped: undefined };
    }
    case 'list/stopped':
      return { goingSince: undefined, stopped: { ...event.data, time } };
    case 'list/accepting':
      return { accepting: event.data };
    case 'list/accepted': {
      const earlier = state.accepts.filter(({ branch }) => !event.data.isNew || branch !== event.data.branch);
      return { accepting: undefined, accepts: [...earlier, event.data] };
    }
    case 'item/added':
      return { items: [...items, ...event.data.items], lastId: state.lastId + event.data.items.length };
    case 'item/changed':
    case 'item/started':
      return { items: items.map((item) => (item.id === event.data.id ? { ...item, ...event.data } : item)) };
    case 'item/dropped':
      return { items: items.filter(({ id }) => id !== event.data.id) };
    case 'item/ordered': {
      const placeOf = ({ id }: Item) => event.data.ids.indexOf(id);
      return { items: items.toSorted((a, b) => placeOf(a) - placeOf(b)) };
    }
  }
}

export function foldList(state: ListState | undefined, event: ListEvent): ListState {
  const time = Date.parse(event.time);
  const latest = { seq: event.seq, updatedAt: time };
  if (event.type === 'list/created')
    return { ...event.data, ...latest, lastId: event.data.items.length, createdAt: time, deadline: time, accepts: [] };
  if (!state) throw new Error('A log begins with list/created.');
  return { ...state, ...changesBy(state, event, time), ...latest };
}
