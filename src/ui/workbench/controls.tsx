import type { ComponentChildren, ComponentProps } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';

export type Tone = 'pass' | 'fail' | 'warn' | 'info';

/** Each tone has an icon, so that it does not depend on color. */
export const TONE_ICONS: Record<Tone, string> = { pass: '✓', fail: '✗', warn: '!', info: '' };

export const joinClasses = (...names: unknown[]): string => names.filter(Boolean).join(' ');

interface ButtonStyle {
  variant?: 'primary' | 'danger' | 'quiet';
  small?: boolean;
}

/** A pending button ignores clicks but keeps the focus, which a disabled one would lose. */
export function Button(props: ComponentProps<'button'> & ButtonStyle & { isPending?: boolean }) {
  const { variant, small, isPending, onClick, ...attributes } = props;
  return (
    <button
      type="button"
      {...attributes}
      class={joinClasses('button', variant, small && 'compact', props.class)}
      aria-busy={isPending}
      aria-disabled={isPending || undefined}
      onClick={isPending ? (event) => event.preventDefault() : onClick}
    />
  );
}

type LinkButtonProps = ButtonStyle & { href: string; title?: string; children: ComponentChildren };

export function LinkButton({ variant, small, ...attributes }: LinkButtonProps) {
  return <a {...attributes} class={joinClasses('button', variant, small && 'compact')} />;
}

interface FieldProps {
  label: string;
  hint?: ComponentChildren;
  error?: string;
  /** One input, select or textarea. */
  children: ComponentChildren;
}

export function Field({ label, hint, error, children }: FieldProps) {
  const id = useId();
  const elementRef = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const control = elementRef.current?.querySelector('input, select, textarea');
    control?.setAttribute('id', id);
    control?.setAttribute('aria-describedby', `${id}-note`);
    control?.setAttribute('aria-invalid', String(Boolean(error)));
  });
  return (
    <div class="field" ref={elementRef}>
      <label for={id}>{label}</label>
      {children}
      <span id={`${id}-note`} class={error ? 'field-note toned fail' : 'field-note muted'} aria-live="polite">
        {error ? `${TONE_ICONS.fail} ${error}` : hint}
      </span>
    </div>
  );
}

/** Returns a function that gives the `value` and `onInput` attributes of the control for one key of `values`. */
export function createFieldBinder<Values>(values: Values, onChange: (values: Values) => void) {
  return <Key extends keyof Values>(key: Key) => ({
    value: values[key],
    onInput: (event: { currentTarget: { value: string } }) =>
      onChange({ ...values, [key]: event.currentTarget.value }),
  });
}

/** Safari ends the composition before the `keydown` of the key that confirms it, which then has the code 229. */
export const isComposing = (event: KeyboardEvent): boolean => event.isComposing || event.keyCode === 229;

interface CheckboxProps {
  label: ComponentChildren;
  checked: boolean;
  disabled?: boolean;
  onChange(checked: boolean): void;
}

export function Checkbox({ label, onChange, ...attributes }: CheckboxProps) {
  return (
    <label class="checkbox">
      <input type="checkbox" {...attributes} onChange={(event) => onChange(event.currentTarget.checked)} />
      <span>{label}</span>
    </label>
  );
}

export function SearchField(props: { label: string; value: string; onInput(text: string): void }) {
  return (
    <input
      type="search"
      class="search-field"
      aria-label={props.label}
      placeholder={props.label}
      value={props.value}
      onInput={(event) => props.onInput(event.currentTarget.value)}
    />
  );
}

interface TabsProps<Id extends string> {
  label: string;
  tabs: readonly { id: Id; label: string; badge?: ComponentChildren }[];
  selectedId: string;
  onSelect(id: Id): void;
  /** The selected tab's panel. */
  children?: ComponentChildren;
}

export function Tabs<Id extends string>({ label, tabs, selectedId, onSelect, children }: TabsProps<Id>) {
  const id = useId();
  const selectedIndex = Math.max(
    0,
    tabs.findIndex((tab) => tab.id === selectedId),
  );
  function handleKeyDown(event: KeyboardEvent): void {
    const indexByKey = { ArrowLeft: selectedIndex - 1, ArrowRight: selectedIndex + 1, Home: 0, End: -1 };
    const index = indexByKey[event.key as keyof typeof indexByKey];
    const tab = index !== undefined && !event.altKey && tabs.at(index % tabs.length);
    if (!tab) return;
    event.preventDefault();
    onSelect(tab.id);
    document.getElementById(`${id}-${tabs.indexOf(tab)}`)?.focus();
  }
  return (
    <>
      <div class="tabs" role="tablist" aria-label={label} onKeyDown={handleKeyDown}>
        {tabs.map((tab, index) => (
          <button
            key={tab.id}
            id={`${id}-${index}`}
            type="button"
            role="tab"
            aria-selected={index === selectedIndex}
            tabIndex={index === selectedIndex ? 0 : -1}
            onClick={() => onSelect(tab.id)}
          >
            {tab.label}
            {tab.badge !== undefined && <span class="tab-badge">{tab.badge}</span>}
          </button>
        ))}
      </div>
      {children && (
        <div class="tab-panel" role="tabpanel" aria-labelledby={`${id}-${selectedIndex}`}>
          {children}
        </div>
      )}
    </>
  );
}

interface DialogProps {
  title: string;
  onClose(): void;
  onSubmit?(): void;
  actions?: ComponentChildren;
  wide?: boolean;
  children: ComponentChildren;
}

/** Modal while it is mounted. Afterwards the focus returns to the element that had it. */
export function Dialog({ title, onClose, onSubmit, actions, wide, children }: DialogProps) {
  const id = useId();
  const dialogRef = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = dialogRef.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={dialogRef}
      class={joinClasses('dialog', wide && 'wide')}
      aria-labelledby={id}
      onClose={(event) => event.currentTarget.isConnected && onClose()}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit?.();
        }}
      >
        <h2 id={id}>{title}</h2>
        <div class="dialog-body stack">{children}</div>
        {actions && <div class="dialog-actions row">{actions}</div>}
        <Button variant="quiet" class="dialog-close" aria-label="Close dialog" onClick={onClose}>
          ✕
        </Button>
      </form>
    </dialog>
  );
}

export function Badge({
  tone,
  title,
  children,
}: {
  tone?: Tone;
  title?: string;
  children: ComponentChildren;
}) {
  return (
    <span class={joinClasses('chip', tone ?? 'neutral')} title={title}>
      {tone && TONE_ICONS[tone] && <span aria-hidden="true">{TONE_ICONS[tone]} </span>}
      {children}
    </span>
  );
}

/** Indeterminate if `value` is undefined. */
export function ProgressBar({ label, value, max = 1 }: { label: string; value?: number; max?: number }) {
  return value === undefined ? (
    <progress key="indeterminate" aria-label={label} />
  ) : (
    <progress aria-label={label} value={value} max={max} />
  );
}
