import { type ComponentChildren, Fragment } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { formatUsage, truncateLine } from '../eval/data/number-format.ts';
import type { Transcript, TrialRow } from '../eval/report/page-data.ts';
import type { Message, ToolCall } from '../runtime/models/model.ts';
import { Alert, STATUS_ICONS } from './components.tsx';
import { useHost } from './host.ts';
import { JudgementView } from './judgement.tsx';
import type { TrialOutcome } from './selection.ts';

const VERDICTS = { pass: 'Passed', fail: 'Failed', unmeasured: 'Unmeasured' };
/** Longer text is collapsed, unless it is the model's reply. */
const MAX_EXPANDED_LENGTH = 400;

export function TranscriptView({
  trial,
  outcome,
  pinTrial,
}: {
  trial: TrialRow;
  outcome: TrialOutcome;
  pinTrial(): void;
}) {
  return (
    <>
      <OutcomeAlert {...outcome} violatedLines={trial.violatedLines} />
      {trial.transcriptIndex !== undefined && (
        <LazyConversation transcriptIndex={trial.transcriptIndex} pinTrial={pinTrial} />
      )}
    </>
  );
}

/** A trial's verdict and its reason. */
export function OutcomeAlert(props: TrialOutcome & Pick<TrialRow, 'violatedLines'>) {
  const { status, reason, label = VERDICTS[status], violatedLines = [] } = props;
  return (
    <Alert status={status} label={`${STATUS_ICONS[status]} ${label}`}>
      {reason}
      {violatedLines.length > 0 && (
        <span class="detail">Violated SKILL.md at line {violatedLines.join(', ')}.</span>
      )}
    </Alert>
  );
}

/** Keeps the loaded transcript while a newer version of it loads, so that an update moves neither focus nor scroll. */
function LazyConversation({ transcriptIndex, pinTrial }: { transcriptIndex: number; pinTrial(): void }) {
  const { loadTranscript } = useHost();
  const [loaded, setLoaded] = useState<Transcript | Error>();
  useEffect(() => {
    let isCurrent = true;
    const setIfCurrent = (result: Transcript | Error) => isCurrent && setLoaded(result);
    loadTranscript(transcriptIndex).then(setIfCurrent, setIfCurrent);
    return () => {
      isCurrent = false;
    };
  }, [loadTranscript, transcriptIndex]);
  if (!loaded) return null;
  if (loaded instanceof Error)
    return <p class="notice fail">This transcript cannot be read: {loaded.message}</p>;
  return (
    <>
      {loaded.judgement && <JudgementView judgement={loaded.judgement} pinTrial={pinTrial} />}
      <Conversation transcript={loaded} />
    </>
  );
}

/** A trial's messages, requests and written files, and its duration and usage. */
export function Conversation({ transcript }: { transcript: Transcript }) {
  const { messages, files, requests = [], usage, ms, reusedFrom } = transcript;
  return (
    <>
      <ol class="turns">
        {messages.map((message, index) => (
          <Fragment key={index}>
            <MessageView message={message} />
            {requests
              .filter(({ messageIndex }) => messageIndex === index)
              .map(({ title, text, unmatched }, requestIndex) => (
                <Turn
                  key={requestIndex}
                  kind={unmatched ? 'result error' : 'result'}
                  speaker={title}
                  text={text}
                />
              ))}
          </Fragment>
        ))}
        {files.map(({ path, text }) => (
          <Turn key={path} kind="result" speaker={`File ${path}`} text={text} />
        ))}
      </ol>
      <p class="muted small">
        {(ms / 1000).toFixed(1)} s · {formatUsage(usage)}
        {reusedFrom && ` · reused from ${reusedFrom}`}
      </p>
    </>
  );
}

/** Renders `<li>` elements, for an `<ol class="turns">`. */
export function MessageView({ message }: { message: Message }) {
  if (message.role === 'user') return <Turn kind="user" speaker="User" text={message.text} />;
  if (message.role === 'tool')
    return message.results.map(({ callId, name, text, isError }) => (
      <Turn
        key={callId}
        kind={isError ? 'result error' : 'result'}
        speaker={`${name} ${isError ? 'failed' : 'returned'}`}
        text={text || '(empty)'}
      />
    ));
  return (
    <>
      {(message.text || message.calls.length === 0) && (
        <Turn kind="model" speaker="Model" text={message.text || '(no text)'} />
      )}
      {message.calls.map((call) => (
        <CallView key={call.id} call={call} />
      ))}
    </>
  );
}

function CallView({ call: { name, input, repaired, malformed } }: { call: ToolCall }) {
  const fields = Object.entries(input).map(
    ([key, value]) => `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  return (
    <Turn kind="call" speaker={`Model calls ${name}`} text={fields.join('\n')}>
      {repaired && <p class="toned unmeasured small">Repaired: {repaired}</p>}
      {malformed && <p class="toned fail small">Malformed: {malformed}</p>}
    </Turn>
  );
}

export function Turn(props: { kind: string; speaker: string; text: string; children?: ComponentChildren }) {
  const { kind, speaker, text, children } = props;
  const content = <pre dir="auto">{text}</pre>;
  return (
    <li class={`turn ${kind}`}>
      <span class="speaker">{speaker}</span>
      {kind === 'model' || text.length <= MAX_EXPANDED_LENGTH ? (
        content
      ) : (
        <details>
          <summary>{truncateLine(text, 120)}</summary>
          {content}
        </details>
      )}
      {children}
    </li>
  );
}
