import { connect } from './store.ts';

/** Reading the runs takes long if their summaries have to be rebuilt. */
const PATIENCE_MS = 300;

/** Without its data and its font, the first screen would be laid out twice. */
export const ready = Promise.race([
  Promise.allSettled([connect(), document.fonts.load('1em "Instrument Sans Variable"')]),
  new Promise((resolve) => setTimeout(resolve, PATIENCE_MS)),
]);
