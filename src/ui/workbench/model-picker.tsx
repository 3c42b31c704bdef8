import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ModelChoice } from '../../api/model-choices.ts';
import { useQuery } from './client.ts';
import { isComposing, TONE_ICONS } from './controls.tsx';
import { MessageText } from './page.tsx';
import { useDraft } from './storage.ts';

const NO_MODELS: string[] = [];
const STATUS_ICONS = { ready: TONE_ICONS.pass, download: '↓', unavailable: TONE_ICONS.warn };

/** The models last chosen for `purpose`, else the project's defaults. Empty while those are loading. */
export function useModelChoice(purpose: string): [string[], (models: string[]) => void] {
  const [models, setModels] = useDraft<string[] | undefined>(`models:${purpose}`, undefined);
  const input = models ? undefined : { isChat: purpose === 'chat' };
  const defaults = useQuery('getDefaultModels', input, { kinds: ['settings'] });
  return [models ?? defaults.data ?? NO_MODELS, setModels];
}

interface ModelPickerProps {
  label: string;
  models: string[];
  onChange(models: string[]): void;
  /** A new choice replaces the current one. */
  single?: boolean;
}

/** A combobox that lists the known models and accepts any id. */
export function ModelPicker({ label, models: allModels, onChange, single }: ModelPickerProps) {
  const models = single ? allModels.slice(0, 1) : allModels;
  const [recentIds, setRecentIds] = useDraft('recent-models', NO_MODELS);
  const ids = [...new Set([...models, ...recentIds])].sort();
  const { data: choices = [], error } = useQuery(
    'listModelChoices',
    { ids },
    { kinds: [], keepPrevious: true },
  );
  const problems = choices.filter(({ id, status }) => models.includes(id) && status !== 'ready');

  function addModel(id: string): void {
    onChange(single ? [id] : [...new Set([...models, id])]);
    setRecentIds([...new Set([id, ...recentIds])].slice(0, 12));
  }
  return (
    <div class="model-picker">
      <div class={single ? 'model-picker-box single' : 'model-picker-box'}>
        <span class="model-picker-label" aria-hidden="true">
          {label}
        </span>
        {models.map((id) => (
          <span key={id} class="model-token" title={id}>
            <span class="truncate">{id}</span>
            {!single && (
              <button
                type="button"
                aria-label={`Remove ${id}`}
                onClick={(event) => {
                  event.currentTarget.closest('.model-picker')?.querySelector('input')?.focus();
                  onChange(models.filter((other) => other !== id));
                }}
              >
                ✕
              </button>
            )}
          </span>
        ))}
        <ModelCombobox
          label={label}
          placeholder={single && models.length > 0 ? 'Change…' : 'Add a model…'}
          choices={choices.filter(({ id, provider }) => provider && !models.includes(id))}
          onSelect={addModel}
        />
      </div>
      <div class="model-picker-notes" role="status">
        {error?.message}
        {problems.map(({ id, status, note }) => (
          <p key={id} class={status === 'download' ? 'muted' : 'toned warn'}>
            {STATUS_ICONS[status]} <b>{id}</b>: <MessageText text={note} />
          </p>
        ))}
      </div>
    </div>
  );
}

type ModelOption = Pick<ModelChoice, 'id' | 'note'> & Partial<ModelChoice>;

function listOptions(choices: ModelChoice[], text: string): ModelOption[] {
  const matches = choices.filter(({ id }) => id !== text && id.toLowerCase().includes(text.toLowerCase()));
  if (!text) return matches;
  const exactMatch = choices.find(({ id }) => id === text);
  const typed = exactMatch ?? { id: text, note: 'Use this id' };
  // Text with no separator is more likely a search than an id.
  return exactMatch || /[/:-]/.test(text) ? [typed, ...matches] : [...matches, typed];
}

interface ComboboxProps {
  label: string;
  placeholder: string;
  choices: ModelChoice[];
  onSelect(id: string): void;
}

function ModelCombobox({ label, placeholder, choices, onSelect }: ComboboxProps) {
  const listId = useId();
  const listRef = useRef<HTMLDivElement>(null);
  /** Undefined while the list is closed. */
  const [text, setText] = useState<string>();
  const [activeIndex, setActiveIndex] = useState(0);
  const options = text === undefined ? [] : listOptions(choices, text.trim());
  useLayoutEffect(() => {
    listRef.current?.children[activeIndex]?.scrollIntoView({ block: 'nearest' });
  }, [activeIndex]);
  useLayoutEffect(() => {
    listRef.current?.scrollIntoView({ block: 'nearest' });
  }, [options.length > 0]);

  function updateText(next?: string): void {
    setText(next);
    setActiveIndex(0);
  }
  function selectOption(option?: ModelOption): void {
    if (option) onSelect(option.id);
    updateText();
  }
  function handleKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (isComposing(event)) return;
    if (step && options.length === 0) updateText('');
    else if (step) setActiveIndex((activeIndex + step + options.length) % options.length);
    else if (event.key === 'Enter') selectOption(options[activeIndex]);
    else if (event.key === 'Escape' && text !== undefined) updateText();
    else return;
    event.preventDefault();
  }
  return (
    <>
      <input
        role="combobox"
        aria-label={label}
        aria-autocomplete="list"
        aria-expanded={options.length > 0}
        aria-controls={listId}
        aria-activedescendant={options.length > 0 ? `${listId}-${activeIndex}` : undefined}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        placeholder={placeholder}
        value={text ?? ''}
        onInput={(event) => updateText(event.currentTarget.value)}
        onClick={() => updateText(text ?? '')}
        onBlur={() => updateText()}
        onKeyDown={handleKeyDown}
      />
      <div
        id={listId}
        ref={listRef}
        class="model-options"
        role="listbox"
        hidden={options.length === 0}
        tabIndex={-1}
      >
        {options.map((option, index) => (
          <div
            key={option.id}
            id={`${listId}-${index}`}
            role="option"
            tabIndex={-1}
            aria-selected={index === activeIndex}
            onMouseDown={(event) => {
              // Keeps the focus in the input.
              event.preventDefault();
              selectOption(option);
            }}
          >
            <span class={option.status === 'ready' ? 'toned pass' : 'muted'} aria-hidden="true">
              {option.status ? STATUS_ICONS[option.status] : '+'}
            </span>
            <span>{option.id}</span>
            <span class="muted small">
              <MessageText text={option.note} />
            </span>
          </div>
        ))}
      </div>
    </>
  );
}
