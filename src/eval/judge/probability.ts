import type { Model, Usage } from '../../runtime/models/model.ts';
import { truncateLine } from '../../runtime/text.ts';
import { createUnmeasuredVerdict } from '../checks/verdict.ts';
import type { Verdict } from '../data/run.ts';
import { type Answer, createAnswerer } from './answer.ts';
import type { JudgeInput } from './input.ts';
import type { JudgeQuestion } from './query.ts';
import { type Clause, parseStatement, type Requirement } from './statement.ts';

const MAX_NON_LATIN_FRACTION = 0.2;
const MAY_NOT_APPLY: Answer = { value: undefined, reason: 'it cannot tell whether the instruction applies' };

/** Whether `statement` and the replies are in Latin script. The self-test covers no other script. */
export function isLatinScript(statement: string, { transcript }: JudgeInput): boolean {
  const replies = transcript.map(({ assistant = '' }) => assistant).join('');
  return [statement, replies].every((text) => {
    const letters = text.replace(/\P{L}/gu, '');
    return letters.replace(/\p{sc=Latin}/gu, '').length <= MAX_NON_LATIN_FRACTION * letters.length;
  });
}

/** Like `queryJudge`, but reads each verdict from the probabilities of yes and no. */
export async function queryByProbability(
  judge: Model,
  input: JudgeInput,
  questions: JudgeQuestion[],
  signal?: AbortSignal,
): Promise<{ verdicts: Verdict[]; usage: Usage }> {
  const { answerClause, getUsage } = createAnswerer(judge, input, signal);

  async function evaluateClause(clause: Clause): Promise<Answer> {
    const answer = await answerClause(clause);
    if (answer.value === undefined || !clause.isNegated) return answer;
    // No passage shows that something did not happen.
    return answer.value ? { ...answer, value: false } : { value: true };
  }

  /** Returns no answers if the requirement does not apply. */
  async function evaluateRequirement(
    { condition, clauses }: Requirement,
    optional: boolean,
  ): Promise<Answer[]> {
    const precondition = condition && (await evaluateClause(condition));
    if (precondition && !precondition.value) return precondition.value === false ? [] : [precondition];
    const answers: Answer[] = [];
    for (const clause of clauses) {
      const answer = await evaluateClause(clause);
      // A rule such as "Indent Makefiles with tabs" applies only to a transcript that concerns its subject.
      const mayNotApply = optional && !condition && !clause.isNegated && clause.isOpenEnded;
      answers.push(mayNotApply && answer.value === false && !answer.passage ? MAY_NOT_APPLY : answer);
      if (answers.at(-1)?.value === false) break;
    }
    return answers;
  }

  const parsed = questions.map((question, index) => ({
    question,
    index,
    requirements: parseStatement(question.text, question.optional),
  }));
  // Questions on one view share a prompt prefix, and the `actions` view is usually a prefix of `all`.
  const getViewRank = ({ requirements: [first] }: (typeof parsed)[number]): number =>
    ['replies', 'all', 'actions'].indexOf((first?.condition ?? first?.clauses[0])?.view ?? 'all');
  const verdicts: Verdict[] = [];
  for (const { question, index, requirements } of parsed.sort((a, b) => getViewRank(a) - getViewRank(b))) {
    const answers = await Array.fromAsync(requirements, (requirement) =>
      evaluateRequirement(requirement, question.optional),
    );
    verdicts[index] = createVerdict(question, answers.flat());
  }
  return { verdicts, usage: getUsage() };
}

/** The conjunction of `answers`. One false answer is a fail, even if another is unknown. */
function createVerdict({ text, optional }: JudgeQuestion, answers: Answer[]): Verdict {
  if (answers.length === 0)
    return optional
      ? { status: 'pass', inapplicable: true }
      : { status: 'pass', reason: 'its condition is false' };
  const statement = `"${truncateLine(text)}"`;
  const answer =
    answers.find(({ value }) => value === false) ??
    answers.find(({ value }) => value === undefined) ??
    answers.find((candidate) => 'passage' in candidate && candidate.passage) ??
    (answers[0] as Answer);
  if (answer.value === undefined) {
    const reason = `the judge gave no verdict on ${statement}: ${answer.reason}. Simplify the statement, or use a stronger judge`;
    return { ...createUnmeasuredVerdict(reason), ...(!answer.isTransient && { inconclusive: true }) };
  }
  const citation = answer.passage && `closest passage: "${truncateLine(answer.passage, 160)}"`;
  if (answer.value) return { status: 'pass', ...(citation && { reason: citation }) };
  return {
    status: 'fail',
    reason: `expected ${statement}; the judge says no${citation ? `; ${citation}` : ''}`,
  };
}
