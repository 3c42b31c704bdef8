import { truncateLine } from '../../../eval/data/number-format.ts';
import { MessageText } from '../page.tsx';
import type { CallEntry, Entry } from './entries.ts';
import { Markdown } from './markdown.tsx';
import './entry-list.css';

const DECISION_LABELS = { allow: '✓ Allowed', always: '✓ Allowed for this chat', deny: '✗ Denied' };

export function EntryList({ entries }: { entries: Entry[] }) {
  return (
    <ol class="entries">
      {entries.map((entry, index) => (
        <li key={index} class={`entry-${entry.type}`}>
          <EntryContent entry={entry} />
        </li>
      ))}
    </ol>
  );
}

export function ActivityLine({ text }: { text: string }) {
  return (
    <p class="entry-activity" role="status">
      {text}…
    </p>
  );
}

function EntryContent({ entry }: { entry: Entry }) {
  switch (entry.type) {
    case 'user':
      return (
        <p dir="auto">
          <span class="visually-hidden">You: </span>
          {entry.text}
        </p>
      );
    case 'reply':
      return <Markdown text={entry.text} />;
    case 'call':
      return <CallDetails call={entry} />;
    case 'decision':
      return (
        <p>
          <b>{DECISION_LABELS[entry.decision]}</b> · {entry.prompt.question}
        </p>
      );
    case 'output':
      return <pre>{entry.text}</pre>;
    case 'error':
      return (
        <p>
          <b class="toned fail">✗ Error:</b> <MessageText text={entry.text} />
        </p>
      );
    default:
      return <p>{entry.text.replace(/^\[(.*)\]$/s, '$1')}</p>;
  }
}

function CallDetails({ call: { name, input, result, isInterrupted } }: { call: CallEntry }) {
  const subject = input.name ?? input.command ?? input.pattern ?? input.path;
  const fields = Object.entries(input).map(
    ([key, value]) => `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  const pendingStatus = isInterrupted ? ['', '–', 'interrupted'] : ['', '…', 'running'];
  const resultStatus = result?.isError ? ['fail', '✗', 'failed'] : ['pass', '✓', 'succeeded'];
  const [tone, icon, statusLabel] = result ? resultStatus : pendingStatus;
  return (
    <>
      <details>
        <summary>
          <span class={`toned ${tone}`} role="img" aria-label={statusLabel}>
            {icon}
          </span>
          <b>{name}</b>
          <span class="entry-subject">{typeof subject === 'string' && truncateLine(subject, 200)}</span>
        </summary>
        <pre>{fields.join('\n') || '(no input)'}</pre>
        {result && <pre dir="auto">{result.text || '(no output)'}</pre>}
      </details>
      {result?.isError && (
        <p class="entry-failure">{truncateLine(result.text.trimEnd().split('\n').at(-1) ?? '', 200)}</p>
      )}
      {result?.questions?.map(({ question }, index) => (
        <p key={index} class="entry-question" dir="auto">
          {question}
        </p>
      ))}
    </>
  );
}
