import { describeProfile, type ExternalClass, type Profile, parseProfile } from '#shared/domain/profile';
import { call } from '../bridge.ts';
import { binder, Check, ListField, NumberField, SelectField } from '../ui/Fields.tsx';
import { numberIn, textOf } from '../ui/field-text.ts';

type List = 'hosts' | 'read' | 'write' | 'hide' | 'env';

const LISTS: [List, label: string, example: string][] = [
  ['hosts', 'Hosts it may reach', 'example.org or *.example.org:443'],
  ['read', 'More paths it may read', '~/datasets or .env'],
  ['write', 'More paths it may write', '~/output'],
  ['hide', 'Paths to hide', 'secrets/'],
  ['env', 'Variables to pass in', 'DATABASE_URL'],
];
const LIMITS = [
  ['commandSeconds', 'Seconds a command'],
  ['memoryMb', 'Memory, MiB'],
  ['processes', 'Processes'],
] as const;
const CLASSES: [ExternalClass, string][] = [
  ['web', 'Web pages'],
  ['browser', 'Browser'],
  ['mcp', 'MCP tools'],
  ['computer', 'Computer use'],
];
const POLICIES = { ask: 'Ask first', allow: 'Allow', deny: 'Deny' };

/** People paste hosts, ports and variables several at a time. A path may hold spaces and commas. */
const wordsOf = (text: string) => text.split(/[\s,]+/).filter(Boolean);

/** The sandbox itself says which paths it would refuse, since that depends on this computer and on the folder. */
function parseList(field: List, text: string, workspace?: string): string[] | Promise<string[]> {
  const typed = field === 'hosts' || field === 'env' ? wordsOf(text) : [text];
  const items = parseProfile(JSON.stringify({ [field]: typed }))[field];
  if (field !== 'read' && field !== 'write') return items;
  return call('pathRefusal', { workspace, access: field, path: items[0] ?? text }).then((refusal) => {
    if (refusal) throw new Error(refusal);
    return items;
  });
}

const parsePorts = (text: string) =>
  parseProfile(JSON.stringify({ services: wordsOf(text).map((word) => Number(word.split(':').at(-1))) })).services.map(
    String,
  );

export function ProfileWords({ profile }: { profile: Profile }) {
  return (
    <ul className="tight">
      {describeProfile(profile).map((line) => {
        const [, lead, rest] = /^([^:]*:?)(.*)$/s.exec(line) ?? [];
        return (
          <li key={line}>
            {lead}
            <span className="muted">{rest}</span>
          </li>
        );
      })}
    </ul>
  );
}

interface Props {
  /** The folder that the profile is for, if one has been chosen. */
  workspace?: string;
  value: Profile;
  onChange(profile: Profile): void;
}

export function ProfileEditor({ workspace, value, onChange }: Props) {
  const set = (change: Partial<Profile>) => onChange({ ...value, ...change });
  const bind = binder(value, onChange);
  const bindExternal = binder(value.external, (external) => set({ external }));
  return (
    <div className="stack">
      {LISTS.map(([field, label, example]) => (
        <ListField
          key={field}
          label={label}
          placeholder={example}
          parse={(text) => parseList(field, text, workspace)}
          {...bind(field)}
        />
      ))}
      <ListField
        label="Local services, by port"
        placeholder="5432"
        value={value.services.map(String)}
        parse={parsePorts}
        onChange={(ports) => set({ services: ports.map(Number) })}
      />
      {navigator.platform.startsWith('Mac') && (
        <Check
          label="Open this Mac’s unused localhost ports, for tests that start a server"
          {...bind('openLoopback')}
        />
      )}
      <div className="columns">
        {LIMITS.map(([limit, label]) => (
          <NumberField
            key={limit}
            label={label}
            placeholder="Default"
            value={textOf(value.limits[limit])}
            onChange={(text) => set({ limits: { ...value.limits, [limit]: numberIn(text) } })}
          />
        ))}
      </div>
      <p className="muted">These act outside the sandbox, which does not contain them:</p>
      <div className="columns">
        {CLASSES.map(([name, label]) => (
          <SelectField key={name} label={label} options={POLICIES} {...bindExternal(name)} />
        ))}
      </div>
    </div>
  );
}
