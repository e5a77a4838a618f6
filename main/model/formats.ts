import type { Endpoint } from '#shared/domain/model';
import { messages } from './anthropic/messages.ts';
import { chat } from './openai/chat.ts';
import { responses } from './openai/responses.ts';
import type { WireFormat } from './wire.ts';

export const WIRE_FORMATS: Record<Endpoint['api'], WireFormat> = { chat, responses, messages };
