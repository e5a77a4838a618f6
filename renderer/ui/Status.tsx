import {
  Archive,
  Check,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CirclePause,
  Clock,
  Flag,
  Hand,
  Hourglass,
  type LucideIcon,
  Moon,
} from 'lucide-react';
import type { RunSummary } from '#shared/api/view';
import { standingOf } from '#shared/words/standing';
import type { Tone } from './Notice.tsx';

export function lookOf(run: RunSummary): { tone: Tone; icon: LucideIcon } {
  const { group, wantsAttention } = standingOf(run);
  switch (group) {
    case 'needs-you':
      return { tone: 'warn', icon: Hand };
    case 'done':
      if (run.partlyAccepted) return { tone: 'warn', icon: CircleDashed };
      return run.flags > 0 ? { tone: 'warn', icon: Flag } : { tone: 'good', icon: CircleCheck };
    case 'closed':
      return { tone: 'plain', icon: run.accepted ? Check : Archive };
    case 'stopped':
      return wantsAttention ? { tone: 'bad', icon: CircleAlert } : { tone: 'plain', icon: CirclePause };
    case 'going':
      return { tone: 'accent', icon: run.status === 'working' ? Moon : run.status === 'queued' ? Clock : Hourglass };
  }
}

export function StatusIcon({ run }: { run: RunSummary }) {
  const { tone, icon: Icon } = lookOf(run);
  return <Icon className="toned" data-tone={tone} aria-hidden />;
}
