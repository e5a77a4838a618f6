// An event as the window words it, which a search of the log goes by too.
import { count, listed, plural } from '../base/text.ts';
import type { EventData, EventType, RunEvent } from '../log/events.ts';
import type { Source } from '../log/source.ts';
import { passed } from '../log/state.ts';
import { needWords } from './needs.ts';
import { STOPS } from './standing.ts';
import { duration, when } from './time.ts';

export type Tone = 'plain' | 'accent' | 'good' | 'warn' | 'bad';

interface Description {
  title: string;
  text: string;
  tone?: Tone;
  /** What a command printed, or a tool returned. */
  output?: string;
}

const said = (title: string, text = '', tone?: Tone, output?: string): Description => ({ title, text, tone, output });

export const stampOf = (source: Source): string =>
  source.kind === 'goal-round' ? `goal-round ${source.round}` : source.kind;

function authorityWords({ human, round }: EventData<'goal/call'>['stamps']): string {
  const held = [human && 'a human message', round && `round ${round.round} at revision ${round.revision}`].filter(
    Boolean,
  );
  return `The turn held ${held.join(' and ') || 'no stamp'}${human ? '' : ', and no human message'}.`;
}

const CHECKS = {
  setup: 'Setup',
  baseline: 'Check',
  round: 'Check',
  originals: 'Original tests',
  'old-source': 'New tests on the old source',
};
const CHANGES = {
  create: 'set',
  edit: 'edited',
  pause: 'paused',
  resume: 'resumed',
  complete: 'complete',
  blocked: 'blocked',
  clear: 'cleared',
};
const VERDICTS = { MET: ['Met', 'good'], NOT_MET: ['Not met', 'warn'], ERROR: ['No verdict', 'bad'] } as const;
const STATUSES = { ok: '', error: ' failed', 'not-run': ' not run', unknown: ' outcome unknown' };

export const callOutcome = ({
  tool,
  subject,
  status,
  exitCode,
  timedOut,
  text,
}: EventData<'inspection/call'>): Description =>
  said(
    tool + (timedOut ? ' timed out' : exitCode ? ` exit ${exitCode}` : STATUSES[status]),
    subject,
    status !== 'ok' || exitCode ? 'bad' : undefined,
    text,
  );

export const imagesOf = ({ data }: RunEvent) => ('images' in data && data.images) || [];

function hiddenResult(result: EventData<'hidden/result'>): Description {
  const { when: moment, timedOut, tests, output } = result;
  const outcome = timedOut ? 'timed out' : passed(result) ? 'passed' : 'failed';
  const failed = listed(tests.flatMap(({ name, failed }) => (failed ? name : [])));
  // On the old code they are meant to fail.
  if (moment === 'before')
    return said(`Hidden tests ${outcome} on the old code`, failed, passed(result) ? 'warn' : undefined, output);
  return said(`Hidden tests ${outcome}`, failed, passed(result) ? 'good' : 'bad', output);
}

const DESCRIBERS: { [T in EventType]?: (data: EventData<T>, event: RunEvent<T>) => Description } = {
  'run/created': ({ origin }) => said('Run created', origin),
  'run/config': () => said('Settings changed'),
  'run/queued': ({ startAt }) => said('Queued', startAt ? `Until ${when(startAt)}` : ''),
  'run/started': () => said('Started'),
  'run/waiting': ({ reason, until }) => said('Waiting for provider', `${reason} Next try at ${when(until)}`, 'warn'),
  'run/slept': ({ from }, { time }) => said('The computer slept', `For ${duration(Date.parse(time) - from)}`, 'warn'),
  'run/stopped': ({ stop, detail }) => said(STOPS[stop].words, detail, stop === 'complete' ? 'good' : 'warn'),
  'run/forked': ({ from }) => said('Forked', `From ${from}`),
  'run/rewound': ({ round, goal }) =>
    said(
      'Rewound',
      round === undefined ? 'To before the last rewind' : `To round ${round}${goal ? ` of goal ${goal}` : ''}`,
    ),
  'run/notice': ({ text }) => said('Notice', text),
  'log/repaired': ({ text }) => said('Log repaired', text, 'warn'),
  'workspace/ready': () => said('Workspace ready'),
  'workspace/checkpoint': ({ checkpoint }) => said('Checkpoint', checkpoint.slice(0, 10)),
  'workspace/flags': ({ flags, proof, lasting }) => {
    const { length } = proof ?? lasting ?? flags;
    const title = proof ? 'Checks finished' : lasting ? 'Flaky check found' : 'Changes examined';
    return length > 0 ? said(title, plural(length, 'flag'), 'warn') : said(title);
  },
  'workspace/accepting': () => said('Accepting'),
  'workspace/accepted': ({ written }) => said('Accepted', plural(written.length, 'file'), 'good'),
  'workspace/discarded': () => said('Copy freed'),
  'boundary/report': ({ backend, use, probes }) =>
    said(
      'Boundary probed',
      `${backend}, for the ${use}: ${probes.filter((probe) => probe.passed).length} of ${probes.length} passed`,
    ),
  'boundary/host': ({ host, allowed }) =>
    said(allowed ? 'Host reached' : 'Host refused', host, allowed ? undefined : 'warn'),
  'goal/change': ({ action, goal, reason, confirms }) =>
    said(
      confirms ? 'Criteria confirmed' : `Goal ${CHANGES[action]}`,
      goal ? `Revision ${goal.revision}. ${reason ?? goal.objective}` : '',
      'accent',
    ),
  'goal/call': ({ action, stamps, refused }) =>
    said(
      `${refused ? 'Refused' : 'Allowed'}: ${action}`,
      `${authorityWords(stamps)} ${refused?.message ?? ''}`,
      refused ? 'bad' : 'good',
    ),
  'goal/baseline': () => said('Baseline taken'),
  'goal/report': ({ text }) => said('Report', text),
  'check/result': (check) =>
    said(
      `${check.afterAccept ? 'The command for after accepting' : CHECKS[check.kind]} ${check.timedOut ? 'timed out' : passed(check) ? 'passed' : 'failed'}${check.kind === 'baseline' ? ' at the start' : check.delivery ? ' on the delivery' : ''}`,
      check.command,
      // A check that fails at the start, or on the old source, is what the goal is for.
      check.kind === 'baseline' || check.kind === 'old-source' ? undefined : passed(check) ? 'good' : 'bad',
      check.output,
    ),
  'goal/verdict': ({ verdict, reason, criteria }) => {
    const isUnverified = criteria.some(({ met }) => met === null) && criteria.every(({ met }) => met !== false);
    return said(isUnverified ? 'Not verified' : VERDICTS[verdict][0], reason, VERDICTS[verdict][1]);
  },
  message: ({ text }, { source }) => said('Message', text, source.kind === 'human' ? 'accent' : undefined),
  'turn/start': () => said('Turn started'),
  'turn/end': ({ end }) => said('Turn ended', end),
  'model/reply': ({ text, calls, usage }) =>
    said(
      usage.fallback ? 'Reply from the fallback' : 'Reply',
      text || `Calls ${calls.map((call) => call.name).join(', ')}`,
      undefined,
      calls.map((call) => `${call.name} ${call.args}`).join('\n') || undefined,
    ),
  'model/usage': ({ role, usage }) =>
    said(
      'Usage',
      `${role}${usage.fallback ? `, on ${usage.fallback}` : ''}: ${count(usage.input + usage.output)} tokens`,
    ),
  'context/trimmed': ({ results }) => said('Old results trimmed', plural(results.length, 'result')),
  'context/compacted': ({ summary }) => said('Context compacted', summary),
  'tool/result': callOutcome,
  'hidden/tests': ({ files, command }) =>
    said(
      'Hidden tests approved',
      command,
      'accent',
      Object.entries(files)
        .map(([path, text]) => `==> ${path} <==\n${text}`)
        .join('\n'),
    ),
  'hidden/result': hiddenResult,
  'hidden/dropped': () => said('Hidden tests dropped', '', 'warn'),
  'inspection/start': () => said('Inspection started'),
  'inspection/call': (call) => ({ ...callOutcome(call), title: `Inspector: ${callOutcome(call).title}` }),
  'inspection/end': ({ notes, skipped }) =>
    skipped
      ? said('Not inspected', skipped, 'warn')
      : said('Inspection ended', notes && `In the model’s words: ${notes}`),
  'request/made': (request) =>
    said('Request', needWords(request) || request.tool, 'warn', JSON.stringify(request.args, null, 2)),
  'request/reviewed': ({ decision, reason }) => said(`Reviewer: ${decision}`, reason),
  'request/decided': ({ approved, note }) => said(approved ? 'Approved once' : 'Denied', note, 'accent'),
  'grant/spent': () => said('Grant spent'),
};

export function describe<T extends EventType>(event: RunEvent<T>): Description {
  const describer = DESCRIBERS[event.type] as ((data: unknown, event: unknown) => Description) | undefined;
  return describer?.(event.data, event) ?? said(event.type);
}
