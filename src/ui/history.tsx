import type { ComponentChildren } from 'preact';
import type { Metric } from '../eval/data/case.ts';
import { formatRate, METRIC_NAMES, METRICS, pluralize } from '../eval/data/number-format.ts';
import type { HistoryPoint, SkillHistory } from '../eval/report/page-data.ts';
import { Chart, Point, scaleX, scaleY } from './chart.tsx';
import { formatDate, Table } from './components.tsx';

const CHART_HEIGHT = 132;

/** The ids of the earlier and the later compared run, which are marked A and B. */
type ComparedRuns = [string, string];

interface HistoryProps {
  history: SkillHistory;
  comparedRuns?: ComparedRuns;
}

const getMark = (run: string, comparedRuns?: ComparedRuns): string | undefined =>
  ['A', 'B'][comparedRuns?.lastIndexOf(run) ?? -1];

/** One chart for each model and metric, so that no interval or marker covers another. */
export function HistoryCharts({ history: { points, hasOlderRuns }, comparedRuns }: HistoryProps) {
  const results = points.flatMap((point) => point.results);
  const models = [...new Set(results.map(({ model }) => model))];
  const metrics = listMetrics(points);
  if (metrics.length === 0) return <p class="card padded muted">No stored run has measured this skill.</p>;
  return (
    <div class="card history">
      <p class="legend padded muted small">
        {comparedRuns && (
          <span>
            {comparedRuns[0] === comparedRuns[1]
              ? 'B: the compared run'
              : 'A: the earlier compared run, B: the later'}
          </span>
        )}
        <span>Dashed line: the skill was edited</span>
        <span>? and a hollow marker: some trials are unmeasured</span>
        {hasOlderRuns && (
          <b>
            Only the latest runs are shown{comparedRuns && ', and the compared ones'}. Older runs are omitted.
          </b>
        )}
      </p>
      {models.map((model) => (
        <div key={model} class="history-model">
          <h3>{model}</h3>
          <div class="charts">
            {metrics.map((metric) => (
              <Trend key={metric} {...{ points, model, metric, comparedRuns }} />
            ))}
          </div>
        </div>
      ))}
    </div>
  );
}

function listMetrics(points: HistoryPoint[]): Metric[] {
  return METRICS.filter((metric) =>
    points.some(({ results }) => results.some(({ trialCounts }) => trialCounts[metric].planned > 0)),
  );
}

/** The values of the charts, newest first. `renderRun` returns what follows a run's number. */
export function HistoryTable(
  props: HistoryProps & { renderRun?(point: HistoryPoint, index: number): ComponentChildren },
) {
  const { history, comparedRuns, renderRun = ({ run }) => run } = props;
  const metrics = listMetrics(history.points);
  const rows = history.points.map((point, index) =>
    point.results.map((result, resultIndex) => (
      <tr key={`${point.run} ${result.model}`} class={resultIndex > 0 ? 'continued' : ''}>
        <th scope="row">
          {resultIndex === 0 && (
            <>
              #{index + 1} {renderRun(point, index)} {point.edited && <span class="chip">edited</span>}{' '}
              {getMark(point.run, comparedRuns) && (
                <span class="chip">{getMark(point.run, comparedRuns)}</span>
              )}
            </>
          )}
        </th>
        <td>{result.model}</td>
        {metrics.map((metric) => (
          <td key={metric} data-side={METRIC_NAMES[metric]}>
            {formatRate(result[metric])}
            {result.trialCounts[metric].unmeasured > 0 && (
              <span class="detail toned unmeasured">
                ? {result.trialCounts[metric].unmeasured} unmeasured
              </span>
            )}
          </td>
        ))}
      </tr>
    )),
  );
  return (
    <Table
      isCard
      class="metrics history-table"
      minWidth={48}
      header={['Run', 'Model', ...metrics.map((metric) => METRIC_NAMES[metric])]}
    >
      {rows.toReversed()}
    </Table>
  );
}

function Trend(props: {
  points: HistoryPoint[];
  model: string;
  metric: Metric;
  comparedRuns?: ComparedRuns;
}) {
  const { points, model, metric, comparedRuns } = props;
  const getPosition = (index: number): number => (index + 0.5) / points.length;
  const getY = (fraction: number): number => scaleY(fraction, CHART_HEIGHT);
  const tickInterval = Math.ceil(points.length / 8);
  const ticks = points.flatMap((_, index) =>
    index % tickInterval === 0 ? { position: getPosition(index), text: `#${index + 1}` } : [],
  );
  const values = points.flatMap(({ startedAt, results }, index) => {
    const result = results.find((candidate) => candidate.model === model);
    if (!result) return [];
    const { planned, unmeasured } = result.trialCounts[metric];
    const note = unmeasured > 0 ? `; ${unmeasured} of ${pluralize(planned, 'trial')} unmeasured` : '';
    const label = `${model}, ${formatDate(startedAt)}: ${formatRate(result[metric])}${note}`;
    return { position: getPosition(index), rate: result[metric], label, isPartial: unmeasured > 0 };
  });
  const vertices = values.flatMap(({ position, rate, isPartial }) =>
    rate && !isPartial ? `${scaleX(position)},${getY(rate.rate)}` : [],
  );
  return (
    <Chart title={METRIC_NAMES[metric]} ticks={ticks} height={CHART_HEIGHT}>
      {points.map(({ run, edited }, index) => {
        const [left, right] = [scaleX(getPosition(index - 0.5)), scaleX(getPosition(index + 0.5))];
        const mark = getMark(run, comparedRuns);
        return (
          <g key={run}>
            {mark && (
              <g class="compared">
                <rect x={(left + right) / 2 - 6} width={12} y={0} height={getY(0)} rx={3} />
                <text x={(left + right) / 2} y={10} text-anchor="middle">
                  {mark}
                </text>
              </g>
            )}
            {edited && <line class="edit" x1={left} x2={left} y1={getY(0)} y2={getY(1)} />}
          </g>
        );
      })}
      <polyline class="series-0" points={vertices.join(' ')} />
      {values.map(({ position, rate, label, isPartial }) => (
        <g key={position} class={isPartial ? 'partial' : ''}>
          {rate && <Point {...{ position, rate, label }} series={0} height={CHART_HEIGHT} />}
          {isPartial && (
            <text
              x={scaleX(position)}
              y={getY(rate?.rate ?? 0.5) + (rate && rate.rate > 0.5 ? 18 : -9)}
              text-anchor="middle"
            >
              {!rate && <title>{label}</title>}?
            </text>
          )}
        </g>
      ))}
    </Chart>
  );
}
