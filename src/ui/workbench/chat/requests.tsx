import { useState } from 'preact/hooks';
import type { ApprovalPrompt } from '../../../api/conversation.ts';
import type { Decision } from '../../../runtime/chat/approval.ts';
import type { Question } from '../../../runtime/tools/ask.ts';
import { Button } from '../controls.tsx';

/** It never takes the focus, so that a key typed for the next message cannot answer it. */
export function ApprovalCard({
  prompt,
  onDecide,
}: {
  prompt: ApprovalPrompt;
  onDecide(decision: Decision): void;
}) {
  const { question, detail, alwaysLabel } = prompt;
  // The second click of a double click could land on the next request.
  const createHandler = (decision: Decision) => (event: MouseEvent) =>
    event.detail <= 1 && onDecide(decision);
  return (
    <section class="chat-request chat-approval" aria-label="Approval">
      {detail && <pre dir="ltr">{detail}</pre>}
      <p role="alert">
        <b>{question}</b>
      </p>
      <div class="row">
        <Button variant="primary" onClick={createHandler('allow')}>
          Allow
        </Button>
        <Button onClick={createHandler('deny')}>Deny</Button>
        {alwaysLabel && <Button onClick={createHandler('always')}>{alwaysLabel}</Button>}
      </div>
    </section>
  );
}

/** The options of the model's questions. The answer is sent as the next message. */
export function QuestionForm({
  questions,
  onAnswer,
}: {
  questions: Question[];
  onAnswer(text: string): void;
}) {
  const [answer, setAnswer] = useState('');

  function readAnswer(form: HTMLFormElement): string {
    const formData = new FormData(form);
    const lines = questions.flatMap(({ question }, index) => {
      const labels = formData.getAll(String(index)).join(', ');
      return labels ? [questions.length > 1 ? `${question} ${labels}` : labels] : [];
    });
    // An option such as "/clear" is the model's text, and must not run as a command.
    return lines.join('\n').replace(/^\s*\//, 'Answer: /');
  }

  return (
    <form
      class="chat-request"
      aria-label="Answer"
      onChange={(event) => setAnswer(readAnswer(event.currentTarget))}
      onSubmit={(event) => {
        event.preventDefault();
        onAnswer(answer);
      }}
    >
      {questions.map(({ question, options = [], multiSelect }, index) => (
        <fieldset key={index}>
          <legend class={questions.length > 1 ? undefined : 'visually-hidden'}>{question}</legend>
          {options.map(({ label, description }) => (
            <label key={label}>
              <input type={multiSelect ? 'checkbox' : 'radio'} name={String(index)} value={label} />
              <span>
                <b>{label}</b> <span class="muted">{description}</span>
              </span>
            </label>
          ))}
        </fieldset>
      ))}
      <div class="row">
        <Button type="submit" disabled={!answer}>
          Send answer
        </Button>
        <span class="muted small">Or write your own below.</span>
      </div>
    </form>
  );
}
