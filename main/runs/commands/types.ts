import type { commands } from '#shared/api/commands';
import type { Handlers } from '#shared/api/table';
import type { Human } from '#shared/log/source';

export type CommandHandlers = Handlers<typeof commands, [Human]>;
export type SomeCommands = Partial<CommandHandlers>;
