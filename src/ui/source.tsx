import { METRIC_NAMES, roundPercent } from '../eval/data/number-format.ts';
import type { SourceRange } from '../eval/report/page-data.ts';
import type { InstructionResult } from '../eval/score/steps/results.ts';
import { abbreviateNames } from './column-names.ts';
import { Table, TrialsButton } from './components.tsx';
import { getRateTone } from './rate.tsx';
import {
  createRateQuery,
  formatInstructionCounts,
  formatInstructionTitle,
  type PageResult,
} from './run-selections.ts';

/** The SKILL.md as written, with each model's verdict beside each instruction. */
export function Source({ sourceRanges, results }: { sourceRanges: SourceRange[]; results: PageResult[] }) {
  const headings = abbreviateNames(results.map(({ model }) => model));
  const failingResults = results.filter(({ faults }) => faults.length > 0);
  return (
    <>
      <Table isCard class="source" minWidth={18 + 7 * results.length} header={['SKILL.md', ...headings]}>
        {sourceRanges.map((range) => (
          <SourceRow key={range.line} {...{ range, results, headings }} />
        ))}
      </Table>
      {failingResults.map(({ model, stepErrors }) => (
        <p key={model} class="muted small after">
          Failure modes of <b>{model}</b>, with trial counts: {stepErrors}.
        </p>
      ))}
    </>
  );
}

function SourceRow({
  range,
  results,
  headings,
}: {
  range: SourceRange;
  results: PageResult[];
  headings: string[];
}) {
  const { kind, line, text } = range;
  const verdicts = results.map(({ instructions }) =>
    kind === 'instruction' ? instructions.find((instruction) => instruction.line === line) : undefined,
  );
  const lint = verdicts.find((verdict) => verdict?.lint)?.lint;
  return (
    <tr class={verdicts.some((verdict) => verdict?.broken) ? 'violated' : kind}>
      <th scope="row">
        {text.split('\n').map((lineText, index) => (
          <div key={index} class="line" data-line={line + index}>
            {lineText}
          </div>
        ))}
        {verdicts.map(
          (verdict, side) =>
            verdict?.evidence[0] && (
              <p key={side} class="evidence">
                {results.length > 1 && <b>{results[side]?.model}: </b>}
                {verdict.evidence[0].reason}
              </p>
            ),
        )}
        {verdicts.map(
          (verdict, side) =>
            verdict?.notChecked?.[0] && (
              <p key={side} class="muted small">
                {results.length > 1 && <b>{results[side]?.model}: </b>}
                Not checked: {verdict.notChecked[0].reason}
              </p>
            ),
        )}
        {lint?.map(({ rule, message }) => (
          <p key={rule + message} class="evidence">
            <b>lint: {rule}</b> {message}
          </p>
        ))}
      </th>
      {results.map((result, side) => (
        <td key={result.model} data-side={headings[side]}>
          {kind === 'description' && <TriggerRate result={result} />}
          {kind === 'instruction' && <InstructionCell result={result} verdict={verdicts[side]} />}
        </td>
      ))}
    </tr>
  );
}

function TriggerRate({ result }: { result: PageResult }) {
  const { fires } = result;
  const { planned, unmeasured } = result.trialCounts.fires;
  if (!fires) return <span class="muted small">{planned > 0 ? 'not measured' : 'no such case'}</span>;
  return (
    <TrialsButton
      class={`chip ${getRateTone(result, 'fires', fires)}`}
      query={createRateQuery(result, 'fires')}
    >
      {unmeasured > 0 && '? '}
      {METRIC_NAMES.fires} {roundPercent(fires.rate)}%
    </TrialsButton>
  );
}

function InstructionCell({ result, verdict }: { result: PageResult; verdict?: InstructionResult }) {
  if (!verdict || verdict.followed + verdict.broken === 0)
    return <span class="muted small">{verdict?.status.replace('-', ' ') ?? 'not measured'}</span>;
  return (
    <TrialsButton
      class={`chip ${verdict.broken > 0 ? 'fail' : 'pass'}`}
      aria-label={formatInstructionTitle(result, verdict)}
      query={{ open: 'line', of: result.skill, on: result.model, item: String(verdict.line) }}
    >
      {formatInstructionCounts(verdict)}
    </TrialsButton>
  );
}
