import { Recent } from '#shared/base/recent';
import type { Needs } from '#shared/domain/boundary';
import type { RunEvent } from '#shared/log/events';

/** What the log says that bears on a request. No command's output goes into it. */
export class Facts {
  readonly #refused = new Recent(2000);
  readonly #ran = new Recent(2000);
  #objective?: string;
  /** Everything that the person wrote: all that the reviewer is shown besides the request. */
  readonly personSaid: string[] = [];
  /** The person's messages that belong to the current turn, and the `seq` of the latest until the model has seen it. */
  saidThisTurn: string[] = [];
  #unseen = 0;

  apply(event: RunEvent): void {
    if (event.type === 'model/reply' && event.source.kind === 'model' && event.data.saw >= this.#unseen)
      this.#unseen = 0;
    if (event.type === 'turn/end' && !this.#unseen) this.saidThisTurn = [];
    if (event.type === 'tool/result') {
      const { refusals = [], status, callHash, request } = event.data;
      for (const { kind, target } of refusals) this.#refused.add(`${kind} ${target}`);
      if (status !== 'not-run' && !request) this.#ran.add(callHash);
    } else if (event.type === 'boundary/host' && !event.data.allowed) {
      this.#refused.add(`hosts ${event.data.host}`);
    } else if (event.source.kind === 'human') {
      if (event.type === 'message') {
        this.personSaid.push(event.data.text);
        this.saidThisTurn.push(event.data.text);
        this.#unseen = event.seq;
      }
      if (event.type === 'run/created' && event.data.config.instructions)
        this.personSaid.push(event.data.config.instructions);
      if (event.type === 'request/decided' && event.data.note) this.personSaid.push(event.data.note);
      // A person's pause or resume carries the whole goal too, in words that may be the model's.
      const goal = event.type === 'goal/change' ? event.data.goal : null;
      if (goal && goal.personsWording === undefined && goal.objective !== this.#objective) {
        this.#objective = goal.objective;
        this.personSaid.push(goal.objective);
      }
    }
  }

  /** The needs that the boundary really refused. */
  seen(needs: Needs): Needs {
    const refused = (kind: keyof Needs) => needs[kind]?.filter((target) => this.#refused.has(`${kind} ${target}`));
    return { hosts: refused('hosts'), read: refused('read'), write: refused('write') };
  }

  ranBefore(callHash: string): boolean {
    return this.#ran.has(callHash);
  }
}
