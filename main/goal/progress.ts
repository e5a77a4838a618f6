import { Recent } from '#shared/base/recent';
import { effectOf } from '#shared/domain/tools';
import type { RunEvent } from '#shared/log/events';
import { sha256 } from '../base/digest.ts';

const NOTHING_YET = { learnt: false, changed: false, failedAgain: false, wrote: false };

/** What differs from one run of a command to the next, and says nothing of the work. */
const NOISE = new RegExp(
  [
    /(?<![\w.])\d+(?:[.,]\d+)? ?(?:[nµμum]?s|m|min|secs?|seconds?|milliseconds?)(?![a-z])/,
    /(?:duration|elapsed|time|took|seed|pid|\(node)\w{0,9}\W{1,4}[\d.]+/,
    /\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?/,
    /\b0x[\da-f]{6,}|\/tmp\/[\w.-]+|\/output\/\d+\.log|(?:localhost|127\.0\.0\.1):\d{5}/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

/** Whether the work is getting anywhere, as a fold of the log. It rests on actions and never on what is said. */
export class Progress {
  /** Rounds in a row that ended with no change and no new evidence. */
  idleRounds = 0;
  /** How often the latest call has given the same result since any call gave a new one. */
  repeats = 0;
  /** The steps since the latest round began. */
  steps = 0;

  #seen = new Recent(4096);
  readonly #counts = new Map<string, number>();
  #head?: string;
  #objective?: string;
  /** What the round so far has brought: new evidence, a change to the files, a known failure, any other call that can write. */
  #round = { ...NOTHING_YET };

  apply(event: RunEvent): void {
    switch (event.type) {
      case 'model/reply':
        this.steps++;
        break;
      case 'tool/result':
        this.#result(event.data);
        break;
      case 'workspace/ready':
      case 'workspace/checkpoint':
        if (event.type === 'workspace/checkpoint' && event.data.cause !== 'checks')
          this.#round.changed ||= event.data.checkpoint !== this.#head;
        this.#head = event.data.checkpoint;
        break;
      case 'goal/verdict':
        if (event.data.verdict === 'NOT_MET') this.#endRound();
        break;
      case 'goal/change':
        if (event.data.action === 'create') this.#seen = new Recent(this.#seen.limit);
        if (event.data.action === 'create' || event.data.goal?.objective !== this.#objective) this.#forgive();
        this.#objective = event.data.goal?.objective;
        break;
      case 'message':
        if (event.source.kind === 'human') this.#forgive();
        if (event.source.kind === 'goal-round' && !event.data.continuation) this.steps = 0;
        break;
      case 'run/stopped':
        // The person who resumes a stalled run has seen why, so the counts start again. Any other stop leaves the counts as they are.
        if (event.data.stop === 'stalled') this.#forgive();
        break;
    }
  }

  #result({ tool, callHash, text, status, exitCode, waited }: RunEvent<'tool/result'>['data']): void {
    const key = callHash + sha256(text.replace(NOISE, '')).slice(0, 16);
    const fresh = this.#seen.add(key) || waited === true;
    // A command that fails as it did before shows nothing new, however it words or orders its output this time.
    const failsAgain = tool === 'bash' && Boolean(exitCode) && !this.#seen.add(`${callHash} ${exitCode}`) && !waited;
    if (fresh) this.#counts.clear();
    this.repeats = (this.#counts.get(key) ?? 0) + 1;
    this.#counts.set(key, this.repeats);
    this.#round.failedAgain ||= failsAgain;
    this.#round.wrote ||= !failsAgain && ['writes', 'outside'].includes(effectOf(tool));
    this.#round.learnt ||= fresh && !failsAgain && status === 'ok' && effectOf(tool) !== 'bookkeeping';
  }

  #endRound(): void {
    const { learnt, changed, failedAgain, wrote } = this.#round;
    // If nothing else was done, what changed is only what the failing command writes, such as its log.
    this.idleRounds = learnt || (changed && (wrote || !failedAgain)) ? 0 : this.idleRounds + 1;
    this.#round = { ...NOTHING_YET };
  }

  #forgive(): void {
    this.idleRounds = 0;
    this.repeats = 0;
    this.#counts.clear();
  }
}
