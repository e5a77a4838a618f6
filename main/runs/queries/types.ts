import type { queries } from '#shared/api/queries';
import type { Handlers } from '#shared/api/table';

export type SomeQueries = Partial<Handlers<typeof queries>>;
