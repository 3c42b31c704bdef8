import type { Measurement, ModelVerdicts, SkillVerdicts } from '../../../api/skill-verdicts.ts';
import type { Comparison } from '../../../eval/compare/compare.ts';
import type { Metric } from '../../../eval/data/case.ts';
import {
  formatDelta,
  formatDifference,
  formatRate,
  formatRateChange,
  METRIC_NAMES,
  METRICS,
  pluralize,
  roundPercent,
} from '../../../eval/data/number-format.ts';
import { VERDICTS } from '../../comparison.tsx';
import { Interval, Table } from '../../components.tsx';
import { createHref } from '../../location.ts';
import { getTone } from '../../rate.tsx';
import { moveTableFocus } from '../grid-focus.ts';
import { createSelectionHref } from './trial-link.ts';
import { ModelNumber } from './verdict-gutter.tsx';
import { isMeasurementStale, VERDICT_ICONS } from './verdict-rows.ts';

export const getMeasurement = (model: ModelVerdicts | undefined, verdict: Metric | number) =>
  verdict === 'fires' || verdict === 'falseFires' ? model?.trigger : model?.follow;

/** One column per model, so that the table's height does not depend on their number. */
export function RateTable({ verdicts, text }: { verdicts: SkillVerdicts; text: string }) {
  const { models } = verdicts;
  const isStale = ({ trigger, follow }: ModelVerdicts): boolean =>
    [trigger, follow].some((measurement) => isMeasurementStale(measurement, verdicts, text));
  const areAllStale = models.every(isStale);
  const staleChip = (
    <span class="chip moderate" title="The skill or its cases changed after this run">
      stale
    </span>
  );
  // The table is one tab stop, and the arrow keys move among its links.
  const tabStop = METRICS.flatMap((metric) => models.map((model) => ({ metric, model }))).find(
    ({ metric, model }) => getMeasurement(model, metric)?.result.trialCounts[metric].planned,
  );
  const header = [
    <span key="" class="skill-model">
      Latest run {areAllStale && staleChip}
    </span>,
    ...models.map((model, index) => (
      <span key={model.id} class="skill-model" title={model.id}>
        <ModelNumber index={index} />
        <span class="skill-model-name">{model.id}</span>
        {!areAllStale && isStale(model) && staleChip}
      </span>
    )),
  ];
  return (
    <Table
      isCard
      class="skill-rates"
      style={{ '--models': models.length }}
      aria-label="Latest rates"
      header={header}
    >
      {METRICS.map((metric) => (
        <tr key={metric} onKeyDown={moveTableFocus}>
          <th scope="row">{METRIC_NAMES[metric]}</th>
          {models.map((model) => (
            <td key={model.id}>
              <RateCell
                model={model.id}
                metric={metric}
                measurement={getMeasurement(model, metric)}
                isTabStop={metric === tabStop?.metric && model === tabStop.model}
              />
            </td>
          ))}
        </tr>
      ))}
    </Table>
  );
}

function RateCell({
  model,
  metric,
  measurement,
  isTabStop,
}: {
  model: string;
  metric: Metric;
  measurement?: Measurement;
  isTabStop: boolean;
}) {
  const { planned = 0, unmeasured = 0 } = measurement?.result.trialCounts[metric] ?? {};
  if (!measurement || planned === 0) return <span class="muted small">not run</span>;
  const { run, result, change } = measurement;
  const rate = result[metric];
  const tone = rate ? getTone(metric, rate, unmeasured) : 'unmeasured';
  const comparison = change?.comparisons.find((candidate) => candidate.metric === metric);
  const unmeasuredNote =
    unmeasured > 0 ? `; ${unmeasured} of ${pluralize(planned, 'trial')} not measured` : '';
  const label = `${model}: ${METRIC_NAMES[metric]} ${formatRate(rate)}${unmeasuredNote}`;
  return (
    <div class="skill-rate">
      <a
        class={`skill-rate-value ${tone}`}
        href={createSelectionHref({ run, model, verdict: metric })}
        tabIndex={isTabStop ? 0 : -1}
        aria-label={label}
        title={label}
      >
        <span class="toned">{VERDICT_ICONS[unmeasured > 0 ? 'unmeasured' : tone]}</span>
        {rate ? (
          <>
            <b>{roundPercent(rate.rate)}%</b>
            <small>
              {roundPercent(rate.low)}–{roundPercent(rate.high)}
            </small>
            <Interval {...rate} />
          </>
        ) : (
          'unmeasured'
        )}
      </a>
      {change && comparison && (change.isEdit || comparison.delta !== 0) && (
        <a
          class={`chip ${VERDICTS[comparison.verdict].tone}`}
          href={createHref('runs', { run, against: change.run })}
          tabIndex={-1}
          title={formatChange(comparison, change.isEdit)}
          aria-label={`${model}: ${formatChange(comparison, change.isEdit)}`}
        >
          {comparison.delta === 0 ? '±0' : formatDelta(comparison.delta)}
          {comparison.delta !== 0 && <span class="skill-change">{VERDICTS[comparison.verdict].text}</span>}
        </a>
      )}
    </div>
  );
}

export function formatChange(comparison: Comparison, isEdit: boolean): string {
  const { metric, verdict } = comparison;
  const reference = isEdit ? 'with the last edit' : 'since the previous run';
  return `${METRIC_NAMES[metric]} ${formatRateChange(comparison)} ${reference}, ${formatDifference(comparison)}: ${verdict}`;
}
