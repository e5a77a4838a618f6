import '@fontsource-variable/geist-mono/wght.css';
import '@fontsource-variable/instrument-sans/wght.css';
import './ui/theme.css';
import './ui/base.css';
import { createRoot } from 'react-dom/client';
import { App } from './shell/App.tsx';
import { connect } from './store.ts';

/** Reading the runs takes long if their summaries have to be rebuilt. */
const PATIENCE_MS = 300;

// Without either, the first screen would be laid out twice.
const ready = Promise.allSettled([connect(), document.fonts.load('1em "Instrument Sans Variable"')]);
await Promise.race([ready, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
createRoot(document.getElementById('root') as HTMLElement).render(<App />);
