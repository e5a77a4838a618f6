import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { timed } from './calls.ts';

const MAX_SECONDS = 10;
const MAX_MEGABYTES = 1024;

/**
 * A page as Markdown: its article if it has one, or else all of it. A page can be built to keep a parser busy for
 * hours, so it gets a thread of its own, and Pause and the other runs go on meanwhile.
 */
export async function readableText(html: string, url: URL, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const worker = new Worker(createRequire(import.meta.url).resolve('#readable-worker'), {
    workerData: { html, url: url.href },
    resourceLimits: { maxOldGenerationSizeMb: MAX_MEGABYTES },
  });
  try {
    const [text] = await timed(MAX_SECONDS, signal, () => once(worker, 'message'));
    return text;
  } catch (cause) {
    signal.throwIfAborted();
    throw new Error('This page is too complex to turn into text. Try the browser.', { cause });
  } finally {
    // With no listener, an error on its way would end the process.
    void worker.on('error', () => {}).terminate();
  }
}
