import type { Metric } from '../eval/data/case.ts';
import { formatRate, METRIC_NAMES, pluralize, roundPercent } from '../eval/data/number-format.ts';
import type { Rate } from '../eval/stats/rate.ts';
import { Interval, STATUS_ICONS, TrialsButton } from './components.tsx';
import { createRateQuery, formatRateTitle, type PageResult } from './run-selections.ts';

export type { PageResult };

/** For a cell that is too narrow for `METRIC_NAMES`. */
const SHORT_NAMES: Record<Metric, string> = { fires: 'trigger', falseFires: 'false pos.', follows: 'follow' };

function RateName({ metric }: { metric: Metric }) {
  return (
    <span class="name" data-short={SHORT_NAMES[metric]}>
      <span>{METRIC_NAMES[metric]}</span>
    </span>
  );
}

/** A rate with unmeasured trials is never shown as a success. */
export function getTone(metric: Metric, rate: Rate, unmeasuredCount = 0): string {
  const score = roundPercent(metric === 'falseFires' ? 1 - rate.rate : rate.rate);
  if (score < 80) return score < 50 ? 'fail' : 'moderate';
  return unmeasuredCount > 0 ? 'unmeasured' : 'pass';
}

export function getRateTone({ trialCounts }: PageResult, metric: Metric, rate: Rate): string {
  return getTone(metric, rate, trialCounts[metric].unmeasured);
}

interface RateProps {
  metric: Metric;
  rate: Rate | null;
  /** The number of unmeasured trials. */
  unmeasured?: number;
}

/** A rate as a chip, such as "fires 67%", for dense tables. Renders nothing if the metric has no trial. */
export function RateChip({ metric, rate, unmeasured = 0 }: RateProps) {
  if (!rate)
    return unmeasured > 0 ? <span class="chip unmeasured">? {METRIC_NAMES[metric]} unmeasured</span> : null;
  return (
    <span class={`chip ${getTone(metric, rate, unmeasured)}`} title={formatRate(rate)}>
      {unmeasured > 0 && '? '}
      {METRIC_NAMES[metric]} {roundPercent(rate.rate)}%
    </span>
  );
}

/** A rate with its name and its interval, as in the results matrix. */
export function RateBar({ metric, rate, unmeasured = 0 }: RateProps) {
  return (
    <div class={`rate ${rate ? getTone(metric, rate, unmeasured) : ''}`}>
      <RateName metric={metric} />
      {rate ? (
        <RateValue rate={rate} icon={unmeasured > 0 && STATUS_ICONS.unmeasured} />
      ) : (
        <span class="none">{unmeasured > 0 ? '? unmeasured' : 'no such case'}</span>
      )}
    </div>
  );
}

function RateValue({ rate, icon, mark }: { rate: Rate; icon: string | false; mark?: number }) {
  return (
    <>
      <Interval {...rate} mark={mark} />
      <span class="value">
        {icon && <span class="toned">{icon} </span>}
        <b>{roundPercent(rate.rate)}%</b>
        <small>
          {roundPercent(rate.low)}–{roundPercent(rate.high)}
        </small>
      </span>
    </>
  );
}

export function RateButton({ result, metric }: { result: PageResult; metric: Metric }) {
  const rate = result[metric];
  const threshold = result.thresholds.find((threshold) => threshold.metric === metric);
  const name = <RateName metric={metric} />;
  const { planned, unmeasured } = result.trialCounts[metric];
  if (planned === 0) return <RateBar metric={metric} rate={null} />;
  const [query, title] = [createRateQuery(result, metric), formatRateTitle(result, metric)];
  const unmeasuredNote =
    unmeasured > 0 ? `; ${unmeasured} of ${pluralize(planned, 'trial')} not measured` : '';
  if (!rate)
    return (
      <TrialsButton class="rate unmeasured" aria-label={title + unmeasuredNote} query={query}>
        {name}
        <span class="toned small">? unmeasured</span>
      </TrialsButton>
    );
  const verdict =
    (threshold ? `; threshold ${roundPercent(threshold.limit)}%: ${threshold.status}` : '') + unmeasuredNote;
  const icon = threshold?.status === 'fail' ? STATUS_ICONS.fail : unmeasured > 0 && STATUS_ICONS.unmeasured;
  return (
    <TrialsButton
      class={`rate ${threshold?.status === 'fail' ? 'fail' : getRateTone(result, metric, rate)}`}
      aria-label={title + verdict}
      title={`${formatRate(rate)}, ${pluralize(rate.cases, 'case')}${verdict}`}
      query={query}
    >
      {name}
      <RateValue rate={rate} icon={icon} mark={threshold?.limit} />
    </TrialsButton>
  );
}
