import { Ban, Globe, ShieldCheck } from 'lucide-react';
import { plural } from '#shared/base/text';
import type { BoundaryReport } from '#shared/domain/boundary';
import { needWords } from '#shared/words/needs';
import { approvalWords } from '#shared/words/notes';
import { ProfileWords } from '../profile/ProfileEditor.tsx';
import type { Seen } from '../run/types.ts';
import { Exact, ExactCode } from '../ui/Exact.tsx';
import { Point, Section } from '../ui/Notice.tsx';

export function Exceptions({ seen: { state, showEvent } }: { seen: Seen }) {
  const { decisions, hosts } = state;
  return (
    <Section title="Exceptions and hosts">
      <ul className="list">
        {decisions.map((decision) => (
          <Point
            key={decision.seq}
            tone={decision.approved ? 'warn' : 'plain'}
            icon={decision.approved ? undefined : Ban}
          >
            <button type="button" onClick={() => showEvent(decision.seq)}>
              <strong>
                {decision.by === 'human' ? 'You' : 'The reviewer'} {decision.approved ? 'approved once' : 'denied'}:
              </strong>{' '}
              <Exact>{[decision.tool, needWords(decision)].filter(Boolean).join(' · ')}</Exact>{' '}
              <strong>{approvalWords(state, decision)}</strong>
            </button>
          </Point>
        ))}
        {hosts.map(({ host, allowed, refused }) => (
          <Point key={host} icon={allowed > 0 ? Globe : Ban}>
            <p className="row">
              <ExactCode className="grow">{host}</ExactCode>
              <span className="fixed muted">
                {[
                  allowed > 0 && `reached ${plural(allowed, 'time')}`,
                  refused > 0 && `refused ${plural(refused, 'time')}`,
                ]
                  .filter(Boolean)
                  .join(', ')}
              </span>
            </p>
          </Point>
        ))}
        {decisions.length + hosts.length === 0 && (
          <li className="muted">No exception was made, and no host was tried.</li>
        )}
      </ul>
    </Section>
  );
}

function Report({ report: { backend, covered, rules, unsupported, probes } }: { report: BoundaryReport }) {
  const failed = probes.filter((probe) => !probe.passed).length;
  return (
    <>
      <ul className="tight">
        <Point tone={failed > 0 ? 'bad' : 'good'} icon={failed > 0 ? undefined : ShieldCheck}>
          <strong>
            {backend}: {probes.length - failed} of {plural(probes.length, 'probe')} passed
          </strong>
        </Point>
        {unsupported.map((gap) => (
          <Point key={gap}>{gap}</Point>
        ))}
      </ul>
      <details>
        <summary>Probes and rules</summary>
        <div className="stack">
          <ul className="tight">
            {probes.map(({ name, passed, detail }) => (
              <Point key={name} tone={passed ? 'good' : 'bad'} says={passed ? 'Passed' : 'Failed'}>
                <p>
                  {name} <span className="muted">{detail}</span>
                </p>
              </Point>
            ))}
          </ul>
          <p>It covers: {covered.join(', ')}</p>
          <pre>{rules.join('\n')}</pre>
        </div>
      </details>
    </>
  );
}

export function Boundary({ seen: { state } }: { seen: Seen }) {
  return (
    <Section title="Boundary">
      <div className="card stack">
        {state.boundary ? (
          <Report report={state.boundary} />
        ) : (
          <p className="muted">No boundary has been verified for this run.</p>
        )}
        <details>
          <summary>What you allowed</summary>
          <ProfileWords profile={state.config.profile} />
        </details>
      </div>
    </Section>
  );
}
