import fc from 'fast-check';
import { expect, it } from 'vitest';
import { mcpServerSchema, parseMcpSettings } from '#shared/domain/mcp';

const ENTRY = '"files": { "command": "npx", "args": ["-y", "a//b,]"] }';
const CLEAN = `{ "mcpServers": { ${ENTRY} } }`;

it.each([
  CLEAN,
  `\uFEFF${CLEAN.replaceAll(' ', '\u00A0\r\n')}`,
  `Add this:\n\`\`\`json\n${CLEAN}\n\`\`\`\n`,
  `{ // mine\n "theme": "dark", "mcpServers": { /* " */ ${ENTRY}, }, }`,
  `"mcpServers": { ${ENTRY} },`,
  `${ENTRY},`,
  `// mine\n${CLEAN}`,
  `${ENTRY} // mine`,
  `{ "mcp": { "inputs": [], "servers": { ${ENTRY}, "off": { "command": "x", "disabled": true } } } }`,
  CLEAN.replace(/"(.*?)"/g, '“$1”'),
  `"files": { "type": "stdio", "command": "npx -y 'a//b,]'" }`,
])('reads %j like the clean text', (text) => {
  expect(parseMcpSettings(text)).toEqual({
    files: { command: 'npx', args: ['-y', 'a//b,]'], env: {}, computer: false },
  });
});

it('reads HTTP servers, numbers as text, paths with spaces and the mark of computer use', () => {
  const text =
    '"a": { "serverUrl": "https://a.test/mcp" }, "mcp": { "command": "/my tools/x", "env": { "PORT": 1 }, "computer": true }';
  expect(parseMcpSettings(text)).toEqual({
    a: { url: 'https://a.test/mcp', headers: {}, computer: false },
    mcp: { command: '/my tools/x', args: [], env: { PORT: '1' }, computer: true },
  });
  expect(parseMcpSettings(' ')).toEqual({});
});

it.each([
  ['{ "a": { "env": { "T": secret } } }', /^(?!.*secret).*not valid JSON/],
  ['{ "command": "npx" }', /not a named server/],
  ['"a": { "command": "x" }, "a": { "command": "y" }', /"a" is given twice/],
  ['"a": {}', /"a" needs either/],
  ['"a": { "command": "x", "args": "y" }', /bad "args"/],
  ['"a": { "url": "file:///x" }', /bad "url"/],
  ['"a": { "command": "x", "cwd": "." }', /"cwd"/],
  [`"a": { "command": "\${workspaceFolder}/x" }`, /only an editor/],
])('names what is wrong with %s', (text, cause) => expect(() => parseMcpSettings(text)).toThrow(cause));

it('gives valid servers or bad input for any damaged text', () => {
  const check = (at: number, cut: number, junk: string) => {
    let servers: object;
    try {
      servers = parseMcpSettings(CLEAN.slice(0, at) + junk + CLEAN.slice(at + cut));
    } catch (error) {
      return void expect(error).toMatchObject({ code: 'bad-input' });
    }
    for (const server of Object.values(servers)) expect(mcpServerSchema.parse(server)).toEqual(server);
  };
  fc.assert(fc.property(fc.nat(CLEAN.length), fc.nat(9), fc.string({ maxLength: 3 }), check), {
    seed: 1,
    numRuns: 2000,
  });
});
