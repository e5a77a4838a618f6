import { startTransition, useEffect, useRef, useState } from 'react';
import type { Bridge, Channel, Input, Query, Results } from '#shared/api/window';
import { messageOf, NightjarError } from '#shared/base/errors';

declare global {
  interface Window {
    nightjar: Bridge;
  }
}

type Calls = { [N in Channel]: (input: Input<N>) => ReturnType<Bridge[N]> };

/** A command must be called while its control's event is being dispatched, with no await before it. */
export async function call<N extends Channel>(name: N, input: Input<N>): Promise<Results[N]> {
  const answer = await (window.nightjar as Calls)[name](input);
  if (!answer.ok) throw new NightjarError(answer.code, answer.message);
  return answer.value as Results[N];
}

interface Asked<T> {
  value?: T;
  error?: string;
}

/** Asks again when the input or `version` changes. A new version keeps the old answer on screen meanwhile. */
export function useQuery<N extends Query>(name: N, input: Input<N> | null, version?: unknown): Asked<Results[N]> {
  const question = input && JSON.stringify(input);
  const [answer, setAnswer] = useState<Asked<Results[N]> & { question: string; turn: number }>();
  const turns = useRef(0);

  useEffect(() => {
    if (!question) return;
    const turn = ++turns.current;
    // An answer can fill the screen. In a transition React draws it in slices.
    const settle = (asked: Asked<Results[N]>) =>
      startTransition(() =>
        setAnswer((before) => (before && before.turn > turn ? before : { ...asked, question, turn })),
      );
    call(name, JSON.parse(question)).then(
      (value) => settle({ value }),
      (error) => settle({ error: messageOf(error) }),
    );
  }, [name, question, version]);

  return answer?.question === question ? answer : {};
}
