import * as z from 'zod';
import type { Health } from './boundary.ts';
import type { CopyEstimate, FileChange, FolderChange, SinceAccepted } from './changes.ts';
import { type CommandName, type CommandResult, commandSchemas, runIdSchema, runInputSchema } from './commands.ts';
import { modelsSchema } from './config.ts';
import type { ErrorCode } from './errors.ts';
import { type EventType, eventSchemas, type RunEvent } from './events.ts';
import { MAX_TEXT_CHARS } from './goal.ts';
import { endpointSchema, type ListedModel } from './model.ts';
import { profileSchema } from './profile.ts';
import { type Project, type Settings, settingsSchema, type Webhook, webhookSchema } from './settings.ts';
import type { Rehearsal, RunSummary, RunView, Suggestions } from './view.ts';

const nothing = z.strictObject({});
const run = z.strictObject({ runId: runIdSchema });
const round = z.int().positive().optional();
const workspace = z.string().min(1);
/** A key that was just typed, and the one base URL that it is for. An empty one changes nothing. */
const typedKey = z.strictObject({ baseUrl: z.string(), key: z.string().trim().max(4096) });
const { theme, quietHours, extraPath } = settingsSchema.shape;

/** What the window may ask at any time. None of it changes anything or reaches the network. */
export const queries = {
  runs: nothing,
  view: run,
  events: run.extend({ seqs: z.array(z.int().positive()).max(200) }),
  search: run.extend({
    text: z.string().max(500).optional(),
    types: z.array(z.enum(Object.keys(eventSchemas) as EventType[])).optional(),
  }),
  image: run.extend({ blob: z.string() }),
  changes: run.extend({ round }),
  patch: run.extend({ round, paths: z.array(z.string()) }),
  previewRewind: run.extend({ round: commandSchemas.rewind.shape.round }),
  beyondDiff: run,
  onlyInCopy: run,
  folderChange: run.extend({ into: workspace.optional() }),
  bytesOnDisk: run,
  verify: run,
  preferences: nothing,
  key: z.strictObject({ baseUrl: z.string() }),
  doctor: nothing,
  project: z.strictObject({ workspace }),
  credentials: z.strictObject({ workspace }),
  estimate: z.strictObject({ workspace, profile: profileSchema, exclude: z.array(z.string()) }),
};

/** What only a person may do. The preload lets each through once for each use of the control that names it. */
export const commands = {
  ...commandSchemas,
  rehearse: runInputSchema,
  stopRehearsal: nothing,
  chooseFolder: nothing,
  openCopy: run,
  export: run.extend({ what: z.enum(['patch', 'report']) }),
  /** Lists the endpoint's models, and keeps the key if that works. */
  connect: typedKey,
  forgetKey: z.strictObject({ baseUrl: z.string() }),
  testModel: z.strictObject({ role: modelsSchema.keyof(), endpoint: endpointSchema, key: typedKey.shape.key }),
  saveModels: z.strictObject({ models: modelsSchema, keys: z.array(typedKey) }),
  savePreferences: z
    .strictObject({
      instructions: z.string().max(MAX_TEXT_CHARS),
      roundCeiling: z.int().positive(),
      concurrency: z.int().positive(),
      theme: theme.unwrap(),
      quietHours: quietHours.unwrap(),
      extraPath: extraPath.unwrap(),
      webhook: webhookSchema.nullable(),
    })
    .partial(),
  /** Without a webhook, it tries the one that is saved. */
  testAlerts: z.strictObject({ webhook: webhookSchema.optional() }),
  addMcpServers: z.strictObject({ json: z.string() }),
  markMcpServer: z.strictObject({ name: z.string(), computer: z.boolean() }),
  removeMcpServer: z.strictObject({ name: z.string() }),
};

/** The settings without what may be a secret: an MCP server's arguments, variables and headers, and a webhook's path. */
export interface Preferences extends Omit<Settings, 'mcpServers' | 'webhook' | 'projects'> {
  mcpServers: { name: string; where: string; computer: boolean }[];
  webhook: { host: string; format: Webhook['format'] } | null;
  recentFolders: string[];
  home: string;
}

export interface KeyStatus {
  /** `lost` was held in memory until the app last quit. */
  source: 'keychain' | 'memory' | 'environment' | 'lost' | 'none';
  /** Whether this system can really protect a stored key. */
  canStore: boolean;
}

/** The end of the reply or the output that is still arriving. */
export interface Stream {
  kind: 'text' | 'output';
  text: string;
}

type RunResults = { [N in CommandName]: CommandResult<N> };

export interface Results extends RunResults {
  runs: RunSummary[];
  view: RunView & { stream?: Stream };
  events: RunEvent[];
  search: number[];
  /** In base64. */
  image: string;
  changes: FileChange[];
  /** Null if it is too large to show. */
  patch: string | null;
  previewRewind: FileChange[];
  /** What can be accepted although the diff does not show it. */
  beyondDiff: { outputs: string[] } & SinceAccepted;
  onlyInCopy: string[];
  folderChange: FolderChange | null;
  bytesOnDisk: number;
  verify: { ok: boolean; events: number; fault?: string };
  preferences: Preferences;
  key: KeyStatus;
  doctor: { health: Health[]; tools: { name: string; path: string }[] };
  project: { workspace: string; remembered: Project; suggestions: Suggestions };
  credentials: string[];
  estimate: CopyEstimate;
  rehearse: Rehearsal;
  stopRehearsal: undefined;
  chooseFolder: string | undefined;
  openCopy: string;
  /** The file that was written, unless the person cancelled. */
  export: string | undefined;
  connect: ListedModel[];
  forgetKey: undefined;
  testModel: Health;
  saveModels: undefined;
  savePreferences: undefined;
  testAlerts: Health[];
  addMcpServers: undefined;
  markMcpServer: undefined;
  removeMcpServer: undefined;
}

type Channels = typeof queries & typeof commands;
export type Query = keyof typeof queries;
export type WindowCommand = keyof typeof commands;
export type Channel = keyof Channels;
export type Input<N extends Channel> = z.input<Channels[N]>;
export type Parsed<N extends Channel> = z.output<Channels[N]>;

/** An error loses its fields on the way between processes, so a failure travels as a value. */
export type Answer<T> = { ok: true; value: T } | { ok: false; code: ErrorCode; message: string };

export type Route = 'home' | 'new' | `settings/${string}` | `run/${string}`;

export type Push =
  | { kind: 'runs'; changed: RunSummary[]; removed: string[] }
  | { kind: 'go'; route: Route }
  | { kind: 'rehearsing'; doing: string };

/** `window.nightjar` */
export type Bridge = { [N in Channel]: (input: Input<N>) => Promise<Answer<Results[N]>> } & {
  onPush(listener: (push: Push) => void): void;
  /** Where a dropped file or folder is. It takes a DOM `File`. */
  pathOf(file: object): string;
};
