import { useState } from 'react';
import { hostAllowed } from '#shared/hosts';
import type { Profile } from '#shared/profile';
import type { Suggestions } from '#shared/view';
import { ProfileEditor, ProfileWords } from '../profile/ProfileEditor.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Done } from '../ui/Submit.tsx';
import { edit, useDraft } from './draft.ts';
import { Offers } from './Offer.tsx';

export function Allowed({ suggestions }: { suggestions?: Suggestions }) {
  const profile = useDraft((draft) => draft.profile);
  const [editing, setEditing] = useState(false);
  const allow = (change: Partial<Profile>) => () => edit({ profile: { ...profile, ...change } });
  const { hosts = [], envFiles = [], services = [] } = suggestions ?? {};
  const offers = [
    ...hosts
      .filter(({ host }) => !profile.hosts.includes(host) && !hostAllowed(profile.hosts, host))
      .map(({ host, from }) => ({
        words: `Reach ${host}`,
        why: `Named in ${from}`,
        take: allow({ hosts: [...profile.hosts, host] }),
      })),
    ...envFiles
      .filter((file) => !profile.read.includes(file))
      .map((file) => ({
        words: `Read ${file}`,
        why: 'The model will be able to see what is in it',
        take: allow({ read: [...profile.read, file] }),
      })),
    ...services
      .filter(({ port }) => !profile.services.includes(port))
      .map(({ port, from }) => ({
        words: `Use local port ${port}`,
        why: `Named in ${from}`,
        take: allow({ services: [...profile.services, port] }),
      })),
  ];
  const close = () => setEditing(false);
  return (
    <section className="card stack" aria-label="What it may do">
      <div className="row">
        <h2 className="grow">What it may do</h2>
        <button type="button" className="link" onClick={() => setEditing(true)}>
          Change
        </button>
      </div>
      <Offers label="This project may need to" offers={offers} />
      <ProfileWords profile={profile} />
      {editing && (
        <Dialog title="What it may do" onClose={close} actions={<Done onClick={close} />}>
          <ProfileEditor value={profile} onChange={(profile) => edit({ profile })} />
        </Dialog>
      )}
    </section>
  );
}
