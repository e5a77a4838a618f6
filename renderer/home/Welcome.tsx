import { Hand, Scale, ShieldCheck } from 'lucide-react';
import logo from '../../assets/icon.svg';
import { Demo } from '../plan/DemoPlan.tsx';
import { go } from '../store.ts';
import { Button } from '../ui/Button.tsx';
import styles from './home.module.css';

const PROMISES = [
  [ShieldCheck, 'It works on a copy', 'In a tested sandbox. Your folder is not touched until you accept.'],
  [Scale, 'Done means proven', 'Your checks must pass, and a separate judge must cite the evidence.'],
  [Hand, 'It asks for the rest', 'Anything you did not allow waits for you, and is allowed once.'],
] as const;

export function Welcome({ connected }: { connected: boolean }) {
  return (
    <div className={styles.welcome}>
      <div className="stack">
        <img src={logo} alt="" width={64} height={64} />
        <h1>Set a goal, and go to bed</h1>
        <p className={`muted ${styles.pitch}`}>
          Nightjar keeps a coding agent at work through the night. You come back to finished work with proof, or to one
          clear decision.
        </p>
      </div>
      <div className="tight">
        <div className="row">
          <Button look="primary" onClick={() => go(connected ? 'new' : 'settings/models')}>
            {connected ? 'Set your first goal' : 'Connect a model'}
          </Button>
          <Demo />
        </div>
        <p className="muted small">
          The demo needs no key: a scripted model repairs a small project in the real sandbox.
        </p>
      </div>
      <ul className="columns">
        {PROMISES.map(([Icon, title, text]) => (
          <li key={title} className="card tight">
            <Icon className="toned" data-tone="accent" aria-hidden />
            <strong>{title}</strong>
            <p className="muted">{text}</p>
          </li>
        ))}
      </ul>
    </div>
  );
}
