import '@fontsource-variable/geist-mono/wght.css';
import '@fontsource-variable/instrument-sans/wght.css';
import './ui/theme.css';
import './ui/base.css';
import { createRoot } from 'react-dom/client';
import { App } from './shell/App.tsx';
import { connect } from './store.ts';

connect();
createRoot(document.getElementById('root') as HTMLElement).render(<App />);
