// The outcome of a run in which the judge found nothing wrong, but could not verify everything.
import { Check, MessageSquareReply } from 'lucide-react';
import { criterionName } from '#shared/domain/verdict';
import { toConfirm } from '#shared/log/unverified';
import type { Seen } from '../run/types.ts';
import { Button, Command } from '../ui/Button.tsx';
import { Exact } from '../ui/Exact.tsx';
import { Marked } from './Checklist.tsx';
import { CitedImages, useCited } from './Citations.tsx';

export function Unverified({ seen }: { seen: Seen }) {
  const { state } = seen;
  const { runId } = state;
  const criteria = toConfirm(state);
  const cited = useCited(runId, criteria);
  const isOne = criteria.length === 1;
  return (
    <>
      <p className="muted">
        The judge found nothing wrong, but could not verify{' '}
        {isOne ? 'this criterion' : `these ${criteria.length} criteria`}. Does the work meet {isOne ? 'it' : 'them'}?
      </p>
      <ul className="tight" aria-label="To confirm">
        {criteria.map((each, index) => (
          <Marked key={index} mark="unverified">
            <strong>
              <Exact>{criterionName(each)}</Exact>
            </strong>
            <CitedImages seen={seen} events={cited(each.evidence)} />
          </Marked>
        ))}
      </ul>
    </>
  );
}

export function ConfirmButtons({ seen: { state, at, open } }: { seen: Seen }) {
  const { length } = toConfirm(state);
  return (
    <>
      <Command
        name="confirm"
        input={state.verdict ? { ...at, verdict: state.verdict.seq } : null}
        look="primary"
        icon={Check}
      >
        {length === 1 ? 'Confirm that it is met' : `Confirm that ${length === 2 ? 'both' : 'all'} are met`}
      </Command>
      <Button icon={MessageSquareReply} onClick={() => open('send-back')}>
        Send back…
      </Button>
    </>
  );
}
