import { Trash2 } from 'lucide-react';
import type { Preferences } from '#shared/domain/settings';
import { useDraft } from '../drafts.ts';
import { loadPreferences } from '../store.ts';
import { Command } from '../ui/Button.tsx';
import { AreaField } from '../ui/Fields.tsx';
import { Badge, Notice } from '../ui/Notice.tsx';
import { useResult } from './useResult.ts';

export function Mcp({ preferences: { mcpServers } }: { preferences: Preferences }) {
  const [json, setJson] = useDraft('secret/settings/mcp', '');
  const [failure, setFailure] = useResult<string>(json);
  function added(): void {
    setJson('');
    setFailure(undefined);
    loadPreferences();
  }
  return (
    <div className="stack">
      <Notice>
        MCP servers run outside the sandbox, with your rights. Each call asks you first, unless a run’s profile allows
        it.
      </Notice>
      {mcpServers.length > 0 && (
        <ul className="list">
          {mcpServers.map(({ name, where, computer }) => (
            <li key={name} className="row">
              <div className="grow">
                <strong>{name}</strong> {computer && <Badge tone="warn">Computer use</Badge>}
                <p className="mono muted clip">{where}</p>
              </div>
              <Command name="markMcpServer" input={{ name, computer: !computer }} look="quiet" onDone={loadPreferences}>
                {computer ? 'Mark as ordinary' : 'Mark as computer use'}
              </Command>
              <Command
                name="removeMcpServer"
                input={{ name }}
                look="quiet"
                icon={Trash2}
                aria-label={`Remove ${name}`}
                onDone={loadPreferences}
              />
            </li>
          ))}
        </ul>
      )}
      <AreaField
        label="Add servers"
        hint="Paste the mcpServers JSON from a server’s README or from another app. A server with the same name is replaced."
        placeholder='{ "mcpServers": { "name": { "command": "npx", "args": ["…"] } } }'
        className="mono"
        rows={6}
        value={json}
        onChange={setJson}
      />
      {failure && <Notice tone="bad">{failure}</Notice>}
      <div>
        <Command
          name="addMcpServers"
          input={json.trim() ? { json } : null}
          look="primary"
          onDone={added}
          onError={setFailure}
        >
          Add
        </Command>
      </div>
    </div>
  );
}
