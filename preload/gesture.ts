// Decides whether a person has just used the control that names a command. It runs in the preload's own world, and its
// listeners are the window's first, so a script in the page can neither reach nor get ahead of it.
//
// A control is a button or a text area with `data-command`, and `data-about`: the fields, as JSON, that the command must
// carry. With `data-text`, the id of a text area, the command's message must be what the person typed there for that run.
import { keepTyped, typedFor } from './typed.ts';

const NAMING = ['data-command', 'data-about', 'data-text'];

let gesture: { event: Event; control: HTMLElement } | undefined;
/** The control on which the latest press began. */
let pressed: HTMLElement | undefined;
/** The element to which the person, and not a script, last moved the focus. */
let reached: EventTarget | null = null;
let typingIn: EventTarget | undefined;

// The app never renames a control: it makes a new one. So one that was renamed has been tampered with.
const renamed = new WeakSet<Node>();
const noteRenamed = (records: MutationRecord[]) => {
  for (const record of records) renamed.add(record.target);
};
const renames = new MutationObserver(noteRenamed);

function controlOf({ target }: Event): HTMLElement | undefined {
  const control = target instanceof Element ? target.closest<HTMLElement>('button, textarea') : null;
  return control?.dataset.command ? control : undefined;
}

const aboutOf = ({ dataset }: HTMLElement): Record<string, unknown> => JSON.parse(dataset.about ?? '{}');

/** A text area that is a control, with the run that it names. */
function messageBoxOf(event: Event): { box: HTMLTextAreaElement; runId: string } | undefined {
  const box = controlOf(event);
  return box instanceof HTMLTextAreaElement && !renamed.has(box)
    ? { box, runId: String(aboutOf(box).runId) }
    : undefined;
}

function on<T extends keyof WindowEventMap>(type: T, listener: (event: WindowEventMap[T]) => void): void {
  window.addEventListener(type, (event) => event.isTrusted && listener(event), { capture: true });
}

export function watchGestures(): void {
  renames.observe(document, { subtree: true, attributeFilter: NAMING });

  // A script's `focus()` makes a trusted event too, but one that came from no input device.
  on('focusin', (event) => {
    if ('sourceCapabilities' in event && event.sourceCapabilities) reached = event.target;
    else if (event.target !== reached) reached = null;
  });
  on('pointerdown', (event) => {
    pressed = controlOf(event);
  });
  on('keydown', (event) => {
    const control = controlOf(event);
    const activates = (event.key === 'Enter' || event.key === ' ') && !event.repeat;
    pressed = activates && control === reached ? control : undefined;
    const sends = event.key === 'Enter' && !event.shiftKey && !event.isComposing && !event.repeat;
    if (sends && control instanceof HTMLTextAreaElement) gesture = { event, control };
  });
  // A label, an access key or a form can turn a press elsewhere into a trusted click here.
  on('click', (event) => {
    const control = controlOf(event);
    gesture = control instanceof HTMLButtonElement && control === pressed ? { event, control } : undefined;
    pressed = undefined;
  });

  // `execCommand` makes a trusted `input` event, but no `beforeinput`.
  on('beforeinput', (event) => {
    const { box, runId = '' } = messageBoxOf(event) ?? {};
    typingIn = box?.value === '' || box?.value === typedFor(runId) ? box : undefined;
  });
  on('input', (event) => {
    const { box, runId = '' } = messageBoxOf(event) ?? {};
    // Emptying the box always takes back what was typed.
    if (box && (box === typingIn || box.value === '')) keepTyped(runId, box.value);
    typingIn = undefined;
  });
}

const messageIn = (input: Record<string, unknown>) => input.text ?? input.message;

function isAbout(control: HTMLElement, input: Record<string, unknown>): boolean {
  if (Object.entries(aboutOf(control)).some(([field, value]) => input[field] !== value)) return false;
  if (control.dataset.text === undefined) return true;
  const field = document.getElementById(control.dataset.text);
  const message = messageIn(input);
  return field instanceof HTMLTextAreaElement && message === field.value && message === typedFor(String(input.runId));
}

/** A message that has been sent cannot be sent again without being typed again. */
export function spendMessage(input: Record<string, unknown>): void {
  const runId = String(input.runId);
  if (messageIn(input) === typedFor(runId)) keepTyped(runId, '');
}

/** True at most once for each use of a control, and only while that event is being dispatched. */
export function spendGesture(command: string, input: unknown): boolean {
  if (!gesture || gesture.event.eventPhase === Event.NONE) return false;
  const { control } = gesture;
  noteRenamed(renames.takeRecords());
  if (renamed.has(control) || control.dataset.command !== command || !isAbout(control, Object(input))) return false;
  gesture = undefined;
  return true;
}
