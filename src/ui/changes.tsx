import { Fragment } from 'preact';
import { formatModels, formatPair, METRIC_NAMES, truncateLine } from '../eval/data/number-format.ts';
import type { ComparePage } from '../eval/report/page-data.ts';
import { TrialsButton } from './components.tsx';
import { useRowLimit } from './paging.tsx';

const DIFF_TONES: Record<string, string> = { '+': 'pass', '-': 'fail', '@': 'hunk' };

export function UnifiedDiff({ lines }: { lines: string[] }) {
  return (
    <div class="diff">
      {lines.map((line, index) => (
        <div key={index} class={DIFF_TONES[line.charAt(0)]}>
          {line}
        </div>
      ))}
    </div>
  );
}

/** One skill's diff and its changed cases. */
export function SkillChanges({ page, skill }: { page: ComparePage; skill: string }) {
  const { diffs, notes } = page.changes;
  const skillDiffs = diffs.filter((diff) => diff.skill === skill);
  return (
    <div class="columns">
      <div class="card">
        {!skillDiffs.some(({ file }) => file === 'SKILL.md') && (
          <>
            <h3>SKILL.md</h3>
            <p class="muted padded">The same on both sides.</p>
          </>
        )}
        {skillDiffs.map(({ file, diff }) => (
          <Fragment key={file}>
            <h3>{file}</h3>
            <UnifiedDiff lines={diff.split('\n').slice(2)} />
          </Fragment>
        ))}
        {notes.length > 0 && (
          <>
            <h3>Other differences</h3>
            <ul class="notes">
              {notes.map((note) => (
                <li key={note}>{note}</li>
              ))}
            </ul>
          </>
        )}
      </div>
      <ChangedCases page={page} skill={skill} />
    </div>
  );
}

function ChangedCases({ page, skill }: { page: ComparePage; skill: string }) {
  const changedCases = page.comparisons
    .flatMap((comparison) =>
      (comparison.skill === skill ? comparison.flipped : []).map((changedCase) => ({
        ...changedCase,
        comparison,
      })),
    )
    .sort((a, b) => Number(a.improved) - Number(b.improved));
  const { limit, showMoreButton } = useRowLimit(changedCases.length, 'changeRows');
  return (
    <div class="card paged">
      <h3>Changed cases, regressions first</h3>
      {changedCases.length === 0 && <p class="muted padded">None.</p>}
      <ul class="changed-cases">
        {changedCases.slice(0, limit).map(({ caseId, comparison, improved, reason, ...changedCase }) => {
          const { model, againstModel, metric } = comparison;
          const title = truncateLine(changedCase.case, 200);
          const [earlierName, laterName] = againstModel ? [againstModel, model] : ['before', 'after'];
          return (
            <li key={`${model} ${caseId}`}>
              <span class={`chip ${improved ? 'pass' : 'fail'}`}>{improved ? '✓ better' : '✗ worse'}</span>
              <div>
                <TrialsButton
                  dir="auto"
                  query={{ open: 'changed-case', of: skill, on: formatModels(comparison), item: caseId }}
                >
                  {title}
                </TrialsButton>
                <span class="detail">
                  {formatModels(comparison)} · {METRIC_NAMES[metric]} {formatPair(changedCase)}
                  {reason && ` · ${improved ? earlierName : laterName}: ${truncateLine(reason, 200)}`}
                </span>
              </div>
            </li>
          );
        })}
      </ul>
      {showMoreButton && <p class="padded">{showMoreButton}</p>}
    </div>
  );
}
