import { Trash2 } from 'lucide-react';
import { useState } from 'react';
import type { Health } from '#shared/domain/boundary';
import type { Preferences } from '#shared/domain/settings';
import { useDraft } from '../drafts.ts';
import { loadPreferences } from '../store.ts';
import { Command } from '../ui/Button.tsx';
import { AreaField } from '../ui/Fields.tsx';
import { Badge, Notice } from '../ui/Notice.tsx';
import { useResult } from './useResult.ts';

/** `version` changes whenever a server may have been replaced. */
function Server({ name, where, computer, version }: Preferences['mcpServers'][number] & { version: number }) {
  const [result, setResult] = useResult<Health>(version);
  return (
    <li className="stack">
      <div className="row">
        <div className="grow">
          <strong>{name}</strong> {computer && <Badge tone="warn">Computer use</Badge>}
          <p className="mono muted clip">{where}</p>
        </div>
        <Command name="markMcpServer" input={{ name, computer: !computer }} look="quiet" onDone={loadPreferences}>
          {computer ? 'Mark as ordinary' : 'Mark as computer use'}
        </Command>
        <Command
          name="testMcpServer"
          input={{ name }}
          aria-label={`Test ${name}`}
          onStart={() => setResult()}
          onDone={setResult}
        >
          Test
        </Command>
        <Command
          name="removeMcpServer"
          input={{ name }}
          look="quiet"
          icon={Trash2}
          aria-label={`Remove ${name}`}
          onDone={loadPreferences}
        />
      </div>
      {result && <Notice tone={result.ok ? 'good' : 'bad'}>{result.detail}</Notice>}
    </li>
  );
}

export function Mcp({ preferences: { mcpServers } }: { preferences: Preferences }) {
  const [json, setJson] = useDraft('secret/settings/mcp', '');
  const [failure, setFailure] = useResult<string>(json);
  const [version, setVersion] = useState(0);
  function added(): void {
    setVersion(version + 1);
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
          {mcpServers.map((server) => (
            <Server key={server.name} {...server} version={version} />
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
