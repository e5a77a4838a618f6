import { expect } from 'vitest';
import { machine } from '../tests/support/cli.ts';
import { bash, met, say } from '../tests/support/model-server.ts';
import { benchmark, grouped, median, medians, report, scaled, timed } from './measure.ts';
import { runToEnd, sourceText } from './steps.ts';

const ROUNDS = 12;

benchmark('round accept', async () => {
  const [count, edited] = [scaled(5000), scaled(200)];
  const files = Array.from({ length: count }, (_, index) => [
    `${index < edited ? 'edited' : 'src'}/m${Math.floor(index / 20)}/f${index}.js`,
    sourceText(22, `file${index}line`),
  ]);
  const computer = await machine({}, Object.fromEntries(files));
  const { first, later, proof, accept } = await medians(3, async (turn) => {
    const gaps: number[] = [];
    let endedAt = 0;
    let proof = 0;
    computer.model.play({
      judge(seen) {
        proof = performance.now() - endedAt;
        return met(seen);
      },
      worker({ index }) {
        if (index % 2) {
          endedAt = performance.now();
          return say('That is this round.');
        }
        if (index === 0) return bash(`find edited -type f -exec sed -i '1i // ${turn}' {} +`);
        gaps.push(performance.now() - endedAt);
        return bash(`echo ${turn}-${index / 2 + 1} > round.txt`);
      },
    });
    const runId = await runToEnd(computer, '--check', `grep -x ${turn}-${ROUNDS} round.txt`);
    const accept = await timed(async () => expect((await computer.cli('accept', runId)).code).toBe(0));
    return { first: gaps[0] ?? Number.NaN, later: median(gaps.slice(1)), proof, accept };
  });
  const project = `${grouped(edited)} of ${grouped(count)} files`;
  report('round', `From a round that edited ${project} to the next, with one check`, { value: first });
  report('round', 'The same, from each later round that edits one more', { value: later });
  report('round', 'From the last round to the judge, with the check on the copy and on the delivery', { value: proof });
  report('accept', `\`accept\` of those ${project}, and freeing the copy`, { value: accept });
});
