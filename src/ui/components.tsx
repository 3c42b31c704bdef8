import type { ComponentChildren, ComponentProps } from 'preact';
import type { Notice, TrialRow } from '../eval/report/page-data.ts';
import type { Rate } from '../eval/stats/rate.ts';
import { useParam } from './location.ts';
import { openTrials, type TrialQuery } from './selection.ts';
import { useIsNarrow } from './width.ts';

export const STATUS_ICONS = { pass: '✓', fail: '✗', unmeasured: '?' };

/** Above this option count, or this total length of their labels, a `<select>` is used. */
const MAX_BUTTONS = 6;
const MAX_BUTTON_TEXT_LENGTH = 100;
const MAX_ICONS = 6;
/** Above this notice count, the list is initially collapsed. */
const MAX_NOTICES_OPEN = 6;

const toCssPercent = (fraction: number): string => `${fraction * 100}%`;

export function formatDate(iso: string): string {
  return `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC`;
}

export function Button(props: ComponentProps<'button'>) {
  return <button type="button" class="plain" {...props} />;
}

/** Opens the trials of `query` in the viewer. */
export function TrialsButton({ query, ...props }: ComponentProps<'button'> & { query: TrialQuery }) {
  return <Button class="link" onClick={() => openTrials(query)} {...props} />;
}

type SectionProps = { id: string; title: string; hint?: string; tools?: ComponentChildren };

export function Section(props: SectionProps & { children: ComponentChildren }) {
  return (
    <section class="report-section" id={props.id} tabIndex={-1} aria-labelledby={`${props.id}-title`}>
      <div class="section-head">
        <div>
          <h2 id={`${props.id}-title`}>{props.title}</h2>
          {props.hint && <p class="muted">{props.hint}</p>}
        </div>
        {props.tools}
      </div>
      {props.children}
    </section>
  );
}

interface SelectProps {
  label: string;
  options: string[];
  selectedIndex: number;
  onSelect(index: number): void;
}

export function Select({ label, options, selectedIndex, onSelect }: SelectProps) {
  return (
    <select
      aria-label={label}
      value={selectedIndex}
      onChange={(event) => onSelect(Number(event.currentTarget.value))}
    >
      {options.map((option, index) => (
        <option key={index} value={index}>
          {option}
        </option>
      ))}
    </select>
  );
}

/**
 * A choice that is stored in the URL parameter `param`. Returns the selected index and the control, which is null if
 * there are fewer than two options.
 */
export function useSegmentedControl(label: string, param: string, options: string[], defaultOption?: string) {
  const [value, setValue] = useParam(param);
  const selectedIndex = Math.max(0, options.indexOf(options.includes(value) ? value : (defaultOption ?? '')));
  const onSelect = (index: number): void => setValue(options[index] ?? '');
  const control =
    options.length > MAX_BUTTONS || options.join('').length > MAX_BUTTON_TEXT_LENGTH ? (
      <Select {...{ label, options, selectedIndex, onSelect }} />
    ) : (
      <fieldset class="choice" aria-label={label}>
        {options.map((option, index) => (
          <Button
            key={option}
            class=""
            aria-pressed={index === selectedIndex}
            onClick={() => onSelect(index)}
          >
            {option}
          </Button>
        ))}
      </fieldset>
    );
  return [selectedIndex, options.length > 1 ? control : null] as const;
}

/** A value and its interval, as fractions of the track width. `mark` is a threshold, or zero difference. */
export function Interval({ rate, low, high, mark }: Omit<Rate, 'cases'> & { mark?: number }) {
  return (
    <span class="track" aria-hidden="true">
      <span class="range" style={{ left: toCssPercent(low), width: toCssPercent(high - low) }} />
      {mark !== undefined && <span class="mark" style={{ left: toCssPercent(mark) }} />}
      <span class="dot" style={{ left: toCssPercent(rate) }} />
    </span>
  );
}

/** One icon per trial, or one per status with its count above `MAX_ICONS`. */
export function StatusIcons({ trials }: { trials: TrialRow[] }) {
  const groups = (['pass', 'fail', 'unmeasured'] as const)
    .map((status) => ({ status, size: trials.filter((trial) => trial.status === status).length }))
    .filter(({ size }) => size > 0);
  const isReviewed = trials.some(({ reviews }) => reviews);
  const icons = trials.length > MAX_ICONS ? groups : trials.map(({ status }) => ({ status, size: '' }));
  return (
    <span
      class="icons"
      role="img"
      aria-label={groups
        .map(({ status, size }) => `${size} ${status}`)
        .concat(isReviewed ? 'reviewed by the user' : [])
        .join(', ')}
    >
      {icons.map(({ status, size }, index) => (
        <span key={index} class={`icon ${status}`}>
          {STATUS_ICONS[status]}
          {size}
        </span>
      ))}
      {isReviewed && <span class="icon reviewed">✎</span>}
    </span>
  );
}

export function Alert(props: { status?: TrialRow['status']; label: string; children: ComponentChildren }) {
  return (
    <p class={`notice ${props.status ?? 'unmeasured'}`}>
      <b>{props.label}</b> {props.children}
    </p>
  );
}

export function Notices({ title, notices }: { title: string; notices: Notice[] }) {
  if (notices.length === 0) return null;
  return (
    <details class="notices" open={notices.length <= MAX_NOTICES_OPEN}>
      <summary>
        {title} ({notices.length})
      </summary>
      {notices.map(({ subject = '', status = 'unmeasured', text }, index) => (
        <Alert key={index} status={status} label={`${STATUS_ICONS[status]} ${subject}`}>
          {text}
        </Alert>
      ))}
    </details>
  );
}

interface TableProps extends ComponentProps<'table'> {
  header: ComponentChildren[];
  isCard?: boolean;
  /** In rem. A table that has less room stacks its cells, each labelled with its `data-side`. */
  minWidth?: number;
}

export function Table({ header, isCard, minWidth = 0, children, ...attributes }: TableProps) {
  const [ref, isStacked] = useIsNarrow(minWidth);
  const layout = minWidth === 0 ? 'scroll' : isStacked ? 'stacked' : 'fitted';
  return (
    <div ref={ref} class={isCard ? `card ${layout}` : layout}>
      <table style={{ '--sides': header.length - 1 }} {...attributes}>
        <thead>
          <tr>
            {header.map((content, index) => (
              <th key={index} scope="col">
                {content}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
