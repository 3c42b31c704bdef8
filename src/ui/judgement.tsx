import type { JudgedStatement } from '../eval/checks/judged.ts';
import { formatAgreement } from '../eval/data/number-format.ts';
import type { Judgement } from '../eval/report/page-data.ts';
import { useHost } from './host.ts';

const STATEMENT_VERDICTS = {
  pass: '✓ passed',
  fail: '✗ failed',
  inapplicable: '– not applicable',
  unmeasured: '? unmeasured',
};

/** The statements that were judged in one trial, with the user's reviews. Only checks decide the case. */
export function JudgementView({ judgement, pinTrial }: { judgement: Judgement; pinTrial(): void }) {
  const { judge, agreement, statements } = judgement;
  const { ReviewControls } = useHost();
  const { check: checks = [], instruction: instructions = [] } = Object.groupBy(
    statements,
    ({ kind }) => kind,
  );
  const renderList = (list: JudgedStatement[]) => (
    <ul class="statements">
      {list.map((statement) => (
        <li key={statement.statement}>
          <StatementVerdict {...statement} />
          {ReviewControls && <ReviewControls {...{ judgement, statement, pinTrial }} />}
        </li>
      ))}
    </ul>
  );
  return (
    <div class="judgement">
      <p class="muted small">
        {judge ? `Judge ${judge}` : 'This run has no judge'}
        {agreement && ` ${formatAgreement(agreement)}`}
      </p>
      {checks.length > 0 && renderList(checks)}
      {instructions.length > 0 && (
        <details open={instructions.some(({ judgeVerdict }) => judgeVerdict === 'fail') || undefined}>
          <summary class="muted small">
            Judged instructions ({instructions.length}), which do not decide the case
          </summary>
          {renderList(instructions)}
        </details>
      )}
    </div>
  );
}

function StatementVerdict({ statement, judgeVerdict, judgeReason, review }: JudgedStatement) {
  const verdict = review?.verdict ?? judgeVerdict;
  // A failure's reason starts by repeating the statement.
  const reason = judgeReason?.replace(/^expected ".*?"; the judge says no;? ?/s, '');
  return (
    <>
      <p>
        <span class={`chip ${verdict}`}>{STATEMENT_VERDICTS[verdict]}</span> <bdi>{statement}</bdi>
      </p>
      {review && (
        <p class="review small">
          <b>
            ✎ The user {review.effect} this verdict{review.note ? ':' : '.'}
          </b>{' '}
          <bdi>{review.note}</bdi>
        </p>
      )}
      {(review || reason) && (
        <p class="detail">
          Judge: {[review && STATEMENT_VERDICTS[judgeVerdict], reason].filter(Boolean).join(' · ')}
        </p>
      )}
    </>
  );
}
