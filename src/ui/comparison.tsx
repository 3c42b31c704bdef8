import type { Comparison } from '../eval/compare/compare.ts';
import {
  formatDifference,
  formatModels,
  formatPValue,
  formatRateChange,
  METRIC_NAMES,
  pluralize,
} from '../eval/data/number-format.ts';
import type { ComparePage } from '../eval/report/page-data.ts';
import { SkillChanges } from './changes.tsx';
import {
  Alert,
  Interval,
  Notices,
  Section,
  Table,
  TrialsButton,
  useSegmentedControl,
} from './components.tsx';
import { HistoryCharts, HistoryTable } from './history.tsx';
import { Layout } from './layout.tsx';
import { useRowLimit } from './paging.tsx';

export const VERDICTS = {
  better: { tone: 'pass', text: '✓ better' },
  worse: { tone: 'fail', text: '✗ worse' },
  inconclusive: { tone: 'neutral', text: 'inconclusive' },
};

export function ComparisonReport({ page }: { page: ComparePage }) {
  const { before, after, comparisons } = page;
  const counts = Object.keys(VERDICTS).flatMap((name) => {
    const { length } = comparisons.filter(({ verdict }) => verdict === name);
    return length > 0 ? `${length} ${name}` : [];
  });
  return (
    <Layout
      page={page}
      title={`${pluralize(comparisons.length, 'comparison')}: ${counts.join(', ')}`}
      subtitle={
        before === after
          ? `${[...new Set(comparisons.map(formatModels))].join(', ')} · ${after}`
          : `${before} → ${after}`
      }
      sections={{ verdicts: 'Verdicts', changes: 'Changes', history: 'History' }}
    >
      <Section
        id="verdicts"
        title="Verdicts"
        hint="Paired case by case, in percentage points. The band is the 95% confidence interval, and the tick is no change."
      >
        <VerdictTable comparisons={comparisons} />
        <p class="muted small after">Inconclusive does not mean equal: see the interval.</p>
        {page.tuningNotices.map(({ subject, text }) => (
          <Alert key={subject} label={subject}>
            {text}
          </Alert>
        ))}
        {page.reviewNotices.map(({ subject, text }) => (
          <p key={subject} class="muted small after">
            ✎ {subject}: {text}.
          </p>
        ))}
        <Notices title="Not compared" notices={page.omissions} />
        <Notices title="Controls and unmeasured trials" notices={page.notices} />
      </Section>
      <SkillSections page={page} />
    </Layout>
  );
}

/** Regressions come first. */
function VerdictTable({ comparisons }: { comparisons: Comparison[] }) {
  const getRank = ({ verdict }: Comparison): number => ['worse', 'better', 'inconclusive'].indexOf(verdict);
  const { limit, showMoreButton } = useRowLimit(comparisons.length, 'verdictRows');
  return (
    <div class="paged">
      <Table
        isCard
        class="metrics verdicts"
        minWidth={46}
        header={['Skill', 'Verdict', 'Rate', 'Difference', 'p']}
      >
        {comparisons
          .toSorted((a, b) => getRank(a) - getRank(b))
          .slice(0, limit)
          .map((comparison, index) => (
            <VerdictRow key={index} comparison={comparison} />
          ))}
      </Table>
      {showMoreButton && <p class="after">{showMoreButton}</p>}
    </div>
  );
}

function VerdictRow({ comparison }: { comparison: Comparison }) {
  const { skill, metric, delta, low, high, p, adjustedP, cases, unpaired } = comparison;
  const { tone, text } = VERDICTS[comparison.verdict];
  const change = `${METRIC_NAMES[metric]} ${formatRateChange(comparison)}`;
  const toFraction = (difference: number): number => (difference + 1) / 2;
  return (
    <tr>
      <th scope="row">
        <b>{skill}</b>
        <span class="detail">{formatModels(comparison)}</span>
      </th>
      <td>
        <span class={`chip ${tone}`}>{text}</span>
        {comparison.casesToSettle && !comparison.tuned && (
          <span class="detail">about {comparison.casesToSettle} cases are needed to detect it</span>
        )}
      </td>
      <td>
        <TrialsButton query={{ open: 'change', of: skill, on: formatModels(comparison), item: metric }}>
          {change}
        </TrialsButton>
        <span class="detail">
          {pluralize(cases, 'case')}
          {unpaired > 0 && `, ${unpaired} more on one side only`}
        </span>
      </td>
      <td class={tone}>
        <Interval rate={toFraction(delta)} low={toFraction(low)} high={toFraction(high)} mark={0.5} />
        <span class="detail">{formatDifference(comparison)}</span>
      </td>
      <td data-side="p">
        {formatPValue(p)}
        {adjustedP > p && <span class="detail">Holm {formatPValue(adjustedP)}</span>}
      </td>
    </tr>
  );
}

/**
 * The initial skill is the first one with a diff or a changed case. The history's control does not change the section
 * above it, whose new height would move that control.
 */
function SkillSections({ page }: { page: ComparePage }) {
  const skills = page.history.skills.map(({ skill }) => skill);
  const firstChange = page.changes.diffs[0] ?? page.comparisons.find(({ flipped }) => flipped.length > 0);
  const [skillIndex, skillControl] = useSegmentedControl('Skill', 'skill', skills, firstChange?.skill);
  const skill = skills[skillIndex] ?? '';
  const [historyIndex, historyControl] = useSegmentedControl('Skill', 'historySkill', skills, skill);
  const history = page.history.skills[historyIndex];
  const comparedRuns: [string, string] = [page.before, page.after];
  return (
    <>
      <Section id="changes" title="Changes" tools={skillControl}>
        <p class="subject">{skill}</p>
        <SkillChanges key={skill} page={page} skill={skill} />
      </Section>
      <Section
        id="history"
        title="History"
        hint="The stored runs, each scored on its own cases."
        tools={historyControl}
      >
        {history && (
          <>
            <p class="subject">{history.skill}</p>
            <HistoryCharts {...{ history, comparedRuns }} />
            <details class="after">
              <summary>Metrics by run</summary>
              <HistoryTable {...{ history, comparedRuns }} />
            </details>
          </>
        )}
        {page.history.skipped.map((reason) => (
          <Alert key={reason} label="Skipped">
            {reason}
          </Alert>
        ))}
      </Section>
    </>
  );
}
