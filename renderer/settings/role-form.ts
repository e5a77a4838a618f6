import type { Endpoint, ListedModel } from '#shared/domain/model';
import { numberIn, textOf } from '../ui/field-text.ts';

export interface ConnectionForm {
  baseUrl: string;
  api: Endpoint['api'];
  /** Only while it is being typed. A saved key never comes back to the window. */
  key: string;
  listed?: ListedModel[];
}

export const modelFormOf = (endpoint?: Partial<Endpoint>) => ({
  model: textOf(endpoint?.model),
  effort: textOf(endpoint?.effort),
  contextTokens: textOf(endpoint?.contextTokens),
  input: textOf(endpoint?.prices?.input),
  cachedInput: textOf(endpoint?.prices?.cachedInput),
  output: textOf(endpoint?.prices?.output),
  firstResponseSeconds: textOf(endpoint?.firstResponseSeconds),
  stallSeconds: textOf(endpoint?.stallSeconds),
});
export type ModelForm = ReturnType<typeof modelFormOf>;

export function endpointOf({ baseUrl, api }: ConnectionForm, form: ModelForm): Endpoint {
  const [input, cachedInput, output] = [form.input, form.cachedInput, form.output].map(numberIn);
  return {
    baseUrl,
    api,
    model: form.model,
    effort: form.effort.trim() || undefined,
    contextTokens: numberIn(form.contextTokens),
    prices: input === undefined || output === undefined ? undefined : { input, cachedInput, output },
    firstResponseSeconds: numberIn(form.firstResponseSeconds),
    stallSeconds: numberIn(form.stallSeconds),
  };
}

/** Size and prices are a model's own: where the endpoint lists them, they follow the choice of model. */
export function withModel(form: ModelForm, model: string, listed: ListedModel[] = []): ModelForm {
  const known = (id: string) => listed.find((entry) => entry.id === id && (entry.prices || entry.contextTokens));
  if (!known(model) && !known(form.model)) return { ...form, model };
  const { contextTokens, input, cachedInput, output } = modelFormOf(known(model));
  return { ...form, model, contextTokens, input, cachedInput, output };
}
