// The form of the models, and the endpoints that it stands for.
import { eachRole, type ModelRole } from '#shared/domain/config';
import { type Endpoint, isSameModel, type KnownModel, type ListedModel } from '#shared/domain/model';
import { defaultApi, parseBaseUrl, presets } from '#shared/domain/presets';
import { knownModels, type Preferences } from '#shared/domain/settings';
import { numberIn, textOf } from '../ui/field-text.ts';

export interface ConnectionForm {
  baseUrl: string;
  /** Until the person has chosen one, it follows the base URL. */
  api?: Endpoint['api'];
  /** Only while it is being typed. A saved key never comes back to the window. */
  key: string;
}

/** A model's size and prices. */
export const figuresOf = (model?: Omit<ListedModel, 'id'>) => ({
  contextTokens: textOf(model?.contextTokens),
  input: textOf(model?.prices?.input),
  cachedInput: textOf(model?.prices?.cachedInput),
  output: textOf(model?.prices?.output),
});
export type Figures = ReturnType<typeof figuresOf>;

const choicesOf = (endpoint?: Endpoint) => ({
  model: textOf(endpoint?.model),
  effort: textOf(endpoint?.effort),
  firstResponseSeconds: textOf(endpoint?.firstResponseSeconds),
  stallSeconds: textOf(endpoint?.stallSeconds),
});

export interface RoleForm extends ReturnType<typeof choicesOf> {
  /** The worker always has one. A role without one shares the worker's. */
  connection?: ConnectionForm;
  /** What was saved or typed, by `idOf` the model that it was for, so that it can never pass to another. */
  figures: Record<string, Partial<Figures>>;
}
export type Forms = Record<ModelRole, RoleForm>;
/** By base URL. */
export type Listings = Record<string, ListedModel[]>;

export const idOf = ({ baseUrl, model }: KnownModel): string => `${baseUrl} ${model}`;

/** As it would be stored. A text that is not yet a base URL stays as it is. */
function storedUrl(text: string): string {
  try {
    return parseBaseUrl(text);
  } catch {
    return text;
  }
}

/** `owners` are the roles that have a key of their own for the worker's base URL. */
export function formsOf({ models }: Preferences, owners: ModelRole[]): Forms {
  return eachRole((role): RoleForm => {
    const [own, worker] = [models?.[role], models?.worker];
    const isShared =
      role !== 'worker' && own?.baseUrl === worker?.baseUrl && own?.api === worker?.api && !owners.includes(role);
    const connection = isShared
      ? undefined
      : { baseUrl: own?.baseUrl ?? presets[0]?.baseUrl ?? '', api: own?.api, key: '' };
    if (!own || !worker || (role !== 'worker' && JSON.stringify(own) === JSON.stringify(worker)))
      return { connection, ...choicesOf(), figures: {} };
    // Where another role has the worker's model, it follows the worker's figures except where its own differ.
    const followed: Record<string, string> = role !== 'worker' && isSameModel(own, worker) ? figuresOf(worker) : {};
    const differing = Object.entries(figuresOf(own)).filter(([field, value]) => value !== followed[field]);
    return { connection, ...choicesOf(own), figures: { [idOf(own)]: Object.fromEntries(differing) } };
  });
}

/** What a role's form comes to, with all that it takes from the worker, the endpoint's list and earlier settings. */
export function resolved(forms: Forms, role: ModelRole, listings: Listings, preferences: Preferences) {
  const { [role]: form, worker } = forms;
  const connection = form.connection ?? worker.connection ?? { baseUrl: '', key: '' };
  const choice = (field: keyof ReturnType<typeof choicesOf>) =>
    form[field].trim() || (form.model.trim() ? '' : worker[field].trim());
  const named = { baseUrl: storedUrl(connection.baseUrl), model: choice('model') };
  const offered = listings[named.baseUrl];
  const listed = offered?.find(({ id }) => id === named.model);
  const known = knownModels(preferences).find((each) => isSameModel(each, named));
  const figures: Figures = {
    ...figuresOf({
      prices: listed?.prices ?? known?.prices,
      contextTokens: listed?.contextTokens ?? known?.contextTokens,
    }),
    ...worker.figures[idOf(named)],
    ...form.figures[idOf(named)],
  };
  const [input, cachedInput, output] = [figures.input, figures.cachedInput, figures.output].map(numberIn);
  const endpoint: Endpoint = {
    ...named,
    api: connection.api ?? defaultApi(named.baseUrl),
    effort: choice('effort') || undefined,
    contextTokens: numberIn(figures.contextTokens),
    prices: input === undefined || output === undefined ? undefined : { input, cachedInput, output },
    firstResponseSeconds: numberIn(choice('firstResponseSeconds')),
    stallSeconds: numberIn(choice('stallSeconds')),
  };
  const keyOwner: ModelRole = form.connection ? role : 'worker';
  return { connection, keyOwner, endpoint, figures, offered, listed };
}
export type Resolved = ReturnType<typeof resolved>;
