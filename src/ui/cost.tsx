import type { Metric } from '../eval/data/case.ts';
import {
  formatCost,
  formatRate,
  formatUsage,
  formatUsd,
  METRIC_NAMES,
  METRICS,
} from '../eval/data/number-format.ts';
import type { RunPage } from '../eval/report/page-data.ts';
import { Chart, LegendMarker, Point } from './chart.tsx';
import { Table, TrialsButton, useSegmentedControl } from './components.tsx';
import { createRateQuery, type PageResult } from './run-selections.ts';
import { openTrials } from './selection.ts';

interface Axis {
  name: string;
  getValue(result: PageResult): number | null;
  formatValue(value: number): string;
}

const formatNumber = (value: number): string => value.toLocaleString('en');
const COST_AXIS: Axis = { name: 'cost', getValue: ({ cost }) => cost, formatValue: formatUsd };
const TOKEN_AXIS: Axis = {
  name: 'tokens',
  getValue: ({ usage }) => usage.input + usage.output,
  formatValue: formatNumber,
};
const TIME_AXIS: Axis = {
  name: 'time',
  getValue: ({ seconds }) => seconds,
  formatValue: (seconds) => `${formatNumber(seconds)} s`,
};

export function Cost({ page, results }: { page: RunPage; results: PageResult[] }) {
  const metrics = METRICS.filter((name) => results.some((result) => result[name]));
  const metricNames = metrics.map((name) => METRIC_NAMES[name]);
  const [metricIndex, metricControl] = useSegmentedControl(
    'Score',
    'score',
    metricNames,
    METRIC_NAMES.follows,
  );
  const metric = metrics[metricIndex] ?? 'follows';
  const usageAxis = results.some(({ cost }) => cost) ? COST_AXIS : TOKEN_AXIS;
  return (
    <div class="card">
      <div class="charts">
        <Scatter {...{ results, metric }} axis={usageAxis} />
        <Scatter {...{ results, metric }} axis={TIME_AXIS} />
        {metricControl}
      </div>
      <Table class="metrics" minWidth={44} header={['Model', METRIC_NAMES[metric], 'Cost', 'Time', 'Tokens']}>
        {results.map((result, side) => (
          <tr key={result.model}>
            <th scope="row">
              <LegendMarker series={side} /> {result.model}
            </th>
            <td data-side={METRIC_NAMES[metric]}>
              <TrialsButton query={createRateQuery(result, metric)}>
                {formatRate(result[metric])}
              </TrialsButton>
            </td>
            <td data-side="cost">{formatCost(result.cost, page.models[side])}</td>
            <td data-side="time">{TIME_AXIS.formatValue(result.seconds)}</td>
            <td>{formatUsage(result.usage)}</td>
          </tr>
        ))}
      </Table>
    </div>
  );
}

function Scatter({ results, metric, axis }: { results: PageResult[]; metric: Metric; axis: Axis }) {
  const axisMax = computeAxisMax(Math.max(...results.map((result) => axis.getValue(result) ?? 0)));
  const ticks = [0, 0.5, 1].map((position) => ({ position, text: axis.formatValue(position * axisMax) }));
  return (
    <Chart title={`${METRIC_NAMES[metric]} against ${axis.name}`} ticks={ticks}>
      {results.map((result, side) => {
        const [rate, value] = [result[metric], axis.getValue(result)];
        if (!rate || value === null) return null;
        return (
          <Point
            key={result.model}
            position={value / axisMax}
            rate={rate}
            series={side}
            label={`${result.model}: ${formatRate(rate)}, ${axis.formatValue(value)}`}
            onClick={() => openTrials(createRateQuery(result, metric))}
          />
        );
      })}
    </Chart>
  );
}

/** Rounds up to one significant digit. */
function computeAxisMax(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return value > 0 ? Math.ceil(value / unit) * unit : 1;
}
