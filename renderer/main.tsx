import '@fontsource-variable/geist-mono/wght.css';
import '@fontsource-variable/instrument-sans/wght.css';
import './ui/theme.css';
import './ui/base.css';
import { createRoot } from 'react-dom/client';
// Before the screens, which are then loaded while it waits.
import { ready } from './ready.ts';
import { App } from './shell/App.tsx';

await ready;
createRoot(document.getElementById('root') as HTMLElement).render(<App />);
