import { endpointsIn, type Models } from '#shared/domain/config';
import { useQuery } from '../bridge.ts';
import { Notice } from '../ui/Notice.tsx';

/** Shown beside a spend cap, if neither the person nor the catalogue has a model's prices. */
export function Unpriced({ models }: { models: Models }) {
  const unpriced = endpointsIn(models).filter(({ prices }) => !prices);
  const { value: known } = useQuery('catalogue', { models: unpriced });
  if (!known || known.every(Boolean)) return null;
  return (
    <Notice tone="warn">
      A spend cap needs each model’s prices. Enter them under Change models: if the provider reports no cost, the run
      stops after its first reply.
    </Notice>
  );
}
