import { Minus } from 'lucide-react';
import { plural } from '#shared/base/text';
import { useQuery } from '../bridge.ts';
import { size } from '../format.ts';
import { Spinner } from '../ui/Button.tsx';
import { Segments, Tokens } from '../ui/Fields.tsx';
import { Notice, Section } from '../ui/Notice.tsx';
import { edit, useDraft } from './draft.ts';
import { Offers } from './Offer.tsx';

const LARGE_BYTES = 100_000_000;

function CopySize({ workspace }: { workspace: string }) {
  const { profile, exclude } = useDraft();
  const { value: estimate, error } = useQuery('estimate', { workspace, profile, exclude });
  const offers = (estimate?.largest ?? [])
    .filter(({ path, bytes }) => bytes >= LARGE_BYTES && !exclude.includes(path))
    .map(({ path, bytes }) => ({
      words: `${path} (${size(bytes)})`,
      take: () => edit({ exclude: [...exclude, path] }),
    }));
  return (
    <>
      {error && <Notice tone="bad">{error}</Notice>}
      {!error && (
        <p className="row">
          {!estimate && <Spinner />}
          {estimate
            ? `${size(estimate.bytes)} in ${plural(estimate.files, 'file')}, with ${size(estimate.freeBytes)} free.`
            : 'Measuring…'}
        </p>
      )}
      {estimate && estimate.bytes > estimate.freeBytes && (
        <Notice tone="warn">The copy may not fit. Leave something out.</Notice>
      )}
      <Offers label="Leave out" icon={Minus} offers={offers} />
      {exclude.length > 0 && <p className="muted small">Left out</p>}
      <Tokens value={exclude} onChange={(exclude) => edit({ exclude })} />
    </>
  );
}

export function Place({ workspace }: { workspace?: string }) {
  const inPlace = useDraft((draft) => draft.inPlace);
  return (
    <Section title="Where it works" card>
      <Segments
        label="Where it works"
        value={inPlace ? 'folder' : 'copy'}
        options={{ copy: 'On a private copy', folder: 'In place' }}
        onChange={(place) => edit({ inPlace: place === 'folder' })}
      />
      {inPlace ? (
        <Notice tone="warn">It changes your own files. A rewind restores all of them except ignored files.</Notice>
      ) : (
        <p className="muted">
          The copy has your uncommitted changes and installed dependencies, and a credential file only if you allow it.
          Your folder is not written until you accept.
        </p>
      )}
      {!inPlace && workspace && <CopySize workspace={workspace} />}
    </Section>
  );
}
