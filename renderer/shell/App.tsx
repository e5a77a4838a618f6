import { X } from 'lucide-react';
import { Component, type ReactNode, useEffect } from 'react';
import { messageOf } from '#shared/base/errors';
import { Home } from '../home/Home.tsx';
import { load, useStore } from '../store.ts';
import { Button } from '../ui/Button.tsx';
import { later } from '../ui/later.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Sidebar } from './Sidebar.tsx';
import styles from './shell.module.css';

// Only the home screen is needed to launch.
const NewGoal = later(() => import('../new-goal/NewGoal.tsx'));
const Settings = later(() => import('../settings/Settings.tsx'));
const Run = later(() => import('../run/Run.tsx'));

const TOAST_MS = 6000;

const Failure = ({ message, retry }: { message: string; retry(): void }) => (
  <div>
    <div className="page">
      <h1>This screen cannot be shown</h1>
      <Notice tone="bad">{message}</Notice>
      <div className="row">
        <Button onClick={retry}>Try again</Button>
      </div>
    </div>
  </div>
);

/** A fault in one screen leaves the sidebar, and so the other runs, in reach. */
class Contained extends Component<{ children: ReactNode }, { message?: string }> {
  override state: { message?: string } = {};
  static getDerivedStateFromError = (error: unknown) => ({ message: messageOf(error) });
  override render() {
    const { message } = this.state;
    return message ? (
      <Failure message={message} retry={() => this.setState({ message: undefined })} />
    ) : (
      this.props.children
    );
  }
}

function Screen() {
  const route = useStore((store) => store.route);
  const preferences = useStore((store) => store.preferences);
  const failure = useStore((store) => store.failure);
  if (failure) return <Failure message={failure} retry={load} />;
  if (!preferences) return null;
  const [screen, part = ''] = route.split('/');
  return (
    <Contained key={screen === 'settings' ? screen : route}>
      {screen === 'home' && <Home preferences={preferences} />}
      {screen === 'new' && <NewGoal preferences={preferences} />}
      {screen === 'settings' && <Settings preferences={preferences} part={part} />}
      {screen === 'run' && <Run runId={part} />}
    </Contained>
  );
}

const dismiss = () => useStore.setState({ toast: undefined });

function Toast() {
  const toast = useStore((store) => store.toast);
  useEffect(() => {
    if (toast?.tone !== 'good') return;
    const timer = setTimeout(dismiss, TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    <div aria-live="polite">
      {toast && (
        <div className={`row ${styles.toast}`} data-tone={toast.tone}>
          <p className="lines">{toast.text}</p>
          <Button look="quiet" icon={X} aria-label="Dismiss" onClick={dismiss} />
        </div>
      )}
    </div>
  );
}

export function App() {
  return (
    <div className={styles.app}>
      <Sidebar />
      <main className={styles.main}>
        <Screen />
        <Toast />
      </main>
    </div>
  );
}
