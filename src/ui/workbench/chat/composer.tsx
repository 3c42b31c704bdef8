import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Completion } from '../../../api/chat-line.ts';
import { Button, isComposing } from '../controls.tsx';

interface ComposerProps {
  text: string;
  completions: Completion[];
  isBusy: boolean;
  onInput(text: string): void;
  onSend(): void;
  onStop(): void;
  /** Shown beside the button. */
  children: ComponentChildren;
}

const MAX_SUGGESTIONS = 50;

export function Composer({ text, completions, isBusy, onInput, onSend, onStop, children }: ComposerProps) {
  const inputRef = useRef<HTMLTextAreaElement>(null);
  const [selectedIndex, setSelectedIndex] = useState(0);
  const [isDismissed, setDismissed] = useState(false);
  const suggestions = isDismissed ? [] : filterCompletions(completions, text);
  const selected = suggestions[selectedIndex] ?? suggestions[0];
  useEffect(() => inputRef.current?.focus(), []);

  function changeText(newText: string): void {
    setSelectedIndex(0);
    setDismissed(false);
    onInput(newText);
    inputRef.current?.focus();
  }

  function handleKeyDown(event: KeyboardEvent): void {
    if (isComposing(event) || event.shiftKey) return;
    const { key } = event;
    const step = { ArrowDown: 1, ArrowUp: suggestions.length - 1 }[key];
    if (selected && step !== undefined) setSelectedIndex((selectedIndex + step) % suggestions.length);
    else if (selected && (key === 'Tab' || (key === 'Enter' && selected.text !== `${text} `)))
      changeText(selected.text);
    else if (selected && key === 'Escape') setDismissed(true);
    else if (key === 'Escape' && isBusy) onStop();
    else if (key === 'Enter') onSend();
    else return;
    event.preventDefault();
  }

  return (
    <div class="chat-composer">
      {selected && <Suggestions items={suggestions} selected={selected} onSelect={changeText} />}
      <textarea
        ref={inputRef}
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={selected && 'chat-suggestions'}
        aria-activedescendant={selected && 'chat-selected-suggestion'}
        placeholder="Write a message, or / for skills and commands"
        dir="auto"
        rows={2}
        value={text}
        onInput={(event) => changeText(event.currentTarget.value)}
        onKeyDown={handleKeyDown}
      />
      <div class="chat-toolbar">
        {children}
        {isBusy ? (
          <Button onClick={onStop}>Stop</Button>
        ) : (
          <Button variant="primary" disabled={!text.trim()} onClick={onSend}>
            Send
          </Button>
        )}
      </div>
    </div>
  );
}

/** The completions of the last word of `text`: an exact match first, then skills, then commands. */
function filterCompletions(completions: Completion[], text: string): Completion[] {
  if (!text.startsWith('/')) return [];
  const getRank = (completion: Completion) =>
    completion.text === `${text} ` ? 0 : completion.kind === 'skill' ? 1 : 2;
  const matches = completions.filter(
    (completion) =>
      completion.text.startsWith(text) &&
      completion.text.indexOf(' ', text.length) === completion.text.length - 1,
  );
  return matches.sort((a, b) => getRank(a) - getRank(b)).slice(0, MAX_SUGGESTIONS);
}

function Suggestions(props: { items: Completion[]; selected: Completion; onSelect(text: string): void }) {
  const { items, selected, onSelect } = props;
  useEffect(
    () => void document.getElementById('chat-selected-suggestion')?.scrollIntoView({ block: 'nearest' }),
    [selected],
  );
  return (
    <div id="chat-suggestions" class="chat-suggestions" role="listbox" aria-label="Skills and commands">
      {items.map((item) => (
        <button
          key={item.text}
          id={item === selected ? 'chat-selected-suggestion' : undefined}
          type="button"
          role="option"
          tabIndex={-1}
          aria-selected={item === selected}
          onClick={() => onSelect(item.text)}
        >
          <span class="mono">{item.text.trimEnd()}</span>
          <span class="muted">{item.description}</span>
          <span class="muted small">{item.kind}</span>
        </button>
      ))}
    </div>
  );
}
