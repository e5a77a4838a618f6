import { Play } from 'lucide-react';
import { forgetDrafts } from '../drafts.ts';
import { go } from '../store.ts';
import { Button, Command, Link } from '../ui/Button.tsx';
import { Empty, Notice } from '../ui/Notice.tsx';
import { Approval } from './Approval.tsx';
import { PLAN_KEYS, plannedOf, usePlanned } from './planned.ts';

/** The demo begins with its plan. */
export function Demo() {
  const [planned, setPlanned] = usePlanned(PLAN_KEYS.demo);
  const button = { icon: Play, children: 'Try the demo' };
  if (planned) return <Button {...button} onClick={() => go('demo')} />;
  return (
    <Command
      {...button}
      name="demo"
      input={{}}
      onDone={({ input, proposal }) => {
        setPlanned(plannedOf(input, proposal));
        go('demo');
      }}
    />
  );
}

function leave(route: 'home' | `run/${string}`): void {
  go(route);
  forgetDrafts(PLAN_KEYS.demo);
}

export function DemoPlan() {
  const [planned, setPlanned] = usePlanned(PLAN_KEYS.demo);
  if (!planned) return <Empty children={<Demo />} />;
  return (
    <Approval
      planKey={PLAN_KEYS.demo}
      planned={planned}
      input={planned.input}
      aside={<Link onClick={() => leave('home')}>Leave the demo</Link>}
      onChange={(form) => setPlanned({ ...planned, form })}
      onStarted={({ runId }) => leave(`run/${runId}`)}
    >
      <Notice tone="accent">
        A scripted planner proposed this, and the sandbox really tried it. Approve it, and watch the inspector catch
        what the checks and the hidden tests miss.
      </Notice>
    </Approval>
  );
}
