import { X } from 'lucide-react';
import { type ComponentProps, type ReactNode, useId, useRef, useState } from 'react';
import { messageOf } from '#shared/base/errors';
import styles from './ui.module.css';

interface Labelled<T> {
  label: string;
  hint?: ReactNode;
  value: T;
  onChange(value: NoInfer<T>): void;
}

/** Makes `bind`, with which `{...bind('name')}` gives a field the value and the change handler of `form.name`. */
export const binder =
  <T,>(form: T, change: (form: T) => void) =>
  <K extends keyof T>(name: K) => ({
    value: form[name],
    onChange: (value: T[K]) => change({ ...form, [name]: value }),
  });

type Native<T extends 'input' | 'textarea'> = Omit<ComponentProps<T>, 'value' | 'onChange'>;

function Field(props: { label: string; aside?: string; hint?: ReactNode; children(names: { id: string }): ReactNode }) {
  const id = useId();
  const names = { id, 'aria-describedby': props.hint ? `${id}hint` : undefined };
  return (
    <div className="tight">
      <div className="row">
        <label className={styles.label} htmlFor={id}>
          {props.label}
        </label>
        {props.aside && <span className="grow clip muted small">{props.aside}</span>}
      </div>
      {props.children(names)}
      {props.hint && (
        <p id={`${id}hint`} className="muted small">
          {props.hint}
        </p>
      )}
    </div>
  );
}

type TextProps = Labelled<string> & Native<'input'> & { aside?: string };

export function TextField({ label, aside, hint, onChange, ...input }: TextProps) {
  return (
    <Field label={label} aside={aside} hint={hint}>
      {(names) => <input {...names} {...input} onChange={(event) => onChange(event.target.value)} />}
    </Field>
  );
}

export const NumberField = (props: TextProps) => <TextField type="number" min={1} {...props} />;

export function AreaField({ label, hint, onChange, rows = 1, ...area }: Labelled<string> & Native<'textarea'>) {
  const style = { minHeight: `calc(${rows}lh + 13px)` };
  return (
    <Field label={label} hint={hint}>
      {(names) => <textarea {...names} {...area} style={style} onChange={(event) => onChange(event.target.value)} />}
    </Field>
  );
}

type Choosing<T extends string> = Labelled<T> & { options: Record<T, string> };
const entriesOf = <T extends string>(options: Record<T, string>) => Object.entries(options) as [T, string][];

export function SelectField<T extends string>({ label, hint, value, onChange, options }: Choosing<T>) {
  return (
    <Field label={label} hint={hint}>
      {(names) => (
        <select {...names} value={value} onChange={(event) => onChange(event.target.value as T)}>
          {entriesOf(options).map(([option, words]) => (
            <option key={option} value={option}>
              {words}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Segments<T extends string>({ label, value, onChange, options }: Choosing<T>) {
  return (
    <fieldset className={styles.segments} aria-label={label}>
      {entriesOf(options).map(([option, words]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {words}
        </button>
      ))}
    </fieldset>
  );
}

export function Tabs<T extends string>({ label, value, onChange, options }: Choosing<T>) {
  return (
    <nav className={styles.tabs} aria-label={label}>
      {entriesOf(options).map(([option, words]) => (
        <button key={option} type="button" aria-current={option === value} onClick={() => onChange(option)}>
          {words}
        </button>
      ))}
    </nav>
  );
}

export function Check({ label, value, onChange }: Labelled<boolean>) {
  return (
    <label className="row">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.target.checked)} />
      {label}
    </label>
  );
}

export function Tokens({ value, onChange }: Pick<Labelled<string[]>, 'value' | 'onChange'>) {
  if (value.length === 0) return null;
  return (
    <ul className="wrap">
      {value.map((item) => (
        <li key={item} className={styles.token}>
          <code>{item}</code>
          <button type="button" aria-label={`Remove ${item}`} onClick={() => onChange(value.filter((i) => i !== item))}>
            <X aria-hidden />
          </button>
        </li>
      ))}
    </ul>
  );
}

/** `parse` gives the items in a text in their normal form, or throws to say what is wrong. It may take a moment. */
export function ListField(
  props: Labelled<string[]> & { placeholder: string; parse(text: string): string[] | Promise<string[]> },
) {
  const { label, hint, value, onChange, placeholder, parse } = props;
  const [text, setText] = useState('');
  const [fault, setFault] = useState<string>();
  const [isChecking, setChecking] = useState(false);
  const latest = useRef(props);
  latest.current = props;
  async function add(): Promise<void> {
    setFault(undefined);
    if (!text.trim()) return;
    setChecking(true);
    try {
      // What needs no wait is added at once, before the click that took the focus away.
      const parsed = parse(text.trim());
      const items = Array.isArray(parsed) ? parsed : await parsed;
      latest.current.onChange([...new Set([...latest.current.value, ...items])]);
      setText((now) => (now === text ? '' : now));
    } catch (error) {
      // A profile file's error begins by naming its field, which the label does here.
      setFault(messageOf(error).replace(/^The profile.*? is not usable\. /, ''));
    }
    setChecking(false);
  }
  return (
    <div className="tight">
      <TextField
        label={label}
        hint={hint}
        placeholder={placeholder}
        ref={(input) => input?.setCustomValidity(isChecking ? 'It was still being checked. Try again.' : (fault ?? ''))}
        value={text}
        onChange={setText}
        onBlur={add}
        onKeyDown={(event) => event.key === 'Enter' && !event.nativeEvent.isComposing && add()}
      />
      {fault && (
        <p role="alert" className="toned small" data-tone="bad">
          {fault}
        </p>
      )}
      <Tokens value={value} onChange={onChange} />
    </div>
  );
}
