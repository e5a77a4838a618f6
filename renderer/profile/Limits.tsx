import { nextTime } from '#shared/base/time';
import { type Budgets, DEFAULT_BUDGETS } from '#shared/domain/config';
import { clockOf } from '../format.ts';
import { binder, NumberField, TextField } from '../ui/Fields.tsx';
import { numberIn, textOf } from '../ui/field-text.ts';

export const limitsFormOf = (maxRounds?: number, budgets: Partial<Budgets> = {}) => ({
  maxRounds: textOf(maxRounds),
  endTime: budgets.until ? clockOf(budgets.until).slice(0, 5) : '',
  maxCost: textOf(budgets.maxCost),
  maxTokens: textOf(budgets.maxTokens),
  maxSteps: textOf(budgets.maxSteps),
  maxRepeats: textOf(budgets.maxRepeats),
  checkSeconds: textOf(budgets.checkSeconds),
  inspectSteps: textOf(budgets.inspectSteps),
});
export type LimitsForm = ReturnType<typeof limitsFormOf>;

/** The end time is the first one after the run starts. */
export const budgetsOf = (form: LimitsForm, start: number): Budgets => ({
  until: form.endTime ? nextTime(form.endTime, start) : null,
  maxCost: numberIn(form.maxCost) ?? null,
  maxTokens: numberIn(form.maxTokens) ?? DEFAULT_BUDGETS.maxTokens,
  maxSteps: numberIn(form.maxSteps) ?? DEFAULT_BUDGETS.maxSteps,
  maxRepeats: numberIn(form.maxRepeats) ?? DEFAULT_BUDGETS.maxRepeats,
  checkSeconds: numberIn(form.checkSeconds) ?? DEFAULT_BUDGETS.checkSeconds,
  inspectSteps: numberIn(form.inspectSteps),
});

interface Props {
  value: LimitsForm;
  onChange(form: LimitsForm): void;
}

export function MainLimits({ value, onChange, rounds }: Props & { rounds: number }) {
  const bind = binder(value, onChange);
  return (
    <div className="columns">
      <TextField
        label="End time"
        type="time"
        hint={!value.endTime && 'Otherwise after 12 hours'}
        {...bind('endTime')}
      />
      <NumberField label="Spend cap, $" min={0.01} step="any" placeholder="None" {...bind('maxCost')} />
      <NumberField label="Rounds" placeholder={textOf(rounds)} {...bind('maxRounds')} />
    </div>
  );
}

export function InspectorSteps({ value, onChange }: Props) {
  return (
    <NumberField
      label="Inspector’s steps"
      hint="Before the judge, a fresh agent tries to show the work wrong. 0 turns it off."
      min={0}
      placeholder={textOf(DEFAULT_BUDGETS.inspectSteps)}
      {...binder(value, onChange)('inspectSteps')}
    />
  );
}

const OTHERS = [
  ['maxTokens', 'Tokens'],
  ['maxSteps', 'Steps a round'],
  ['maxRepeats', 'Identical calls'],
  ['checkSeconds', 'Seconds a check'],
] as const;

export function OtherLimits({ value, onChange }: Props) {
  const bind = binder(value, onChange);
  return (
    <div className="columns">
      {OTHERS.map(([field, label]) => (
        <NumberField
          key={field}
          label={label}
          min={field === 'maxRepeats' ? 0 : 1}
          placeholder={textOf(DEFAULT_BUDGETS[field])}
          {...bind(field)}
        />
      ))}
    </div>
  );
}
