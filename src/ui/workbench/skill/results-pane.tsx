import { METRICS } from '../../../eval/data/number-format.ts';
import { formatDate, Notices } from '../../components.tsx';
import { createHref } from '../../location.ts';
import { Callout, EmptyState } from '../page.tsx';
import { formatChange, getMeasurement } from './rate-table.tsx';
import { createSelectionHref, useResultSelection } from './trial-link.ts';
import { type ResultsProps, VerdictDetails } from './verdict-details.tsx';
import { formatCell, isMeasurementStale, VERDICT_ICONS } from './verdict-rows.ts';

export function ResultsPane(props: ResultsProps) {
  const selection = useResultSelection();
  return selection ? <VerdictDetails {...props} selection={selection} /> : <Overview {...props} />;
}

function Overview({ text, verdicts, rows }: ResultsProps) {
  const { models, runs, warnings } = verdicts;
  const lines = text.split('\n');
  const failingRows = rows
    .map((row) => ({ ...row, cells: row.cells.filter(({ tone }) => tone !== 'pass' && tone !== 'neutral') }))
    .filter(({ cells }) => cells.length > 0);
  const failingModels = models.flatMap(({ id, follow }) =>
    follow?.result.follows && follow.result.follows.rate < 1 ? { model: id, run: follow.run } : [],
  );
  return (
    <div class="stack">
      {warnings.map((warning) => (
        <Callout key={warning} tone="warn">
          {warning}
        </Callout>
      ))}
      {models.length === 0 && (
        <EmptyState title="No results yet">
          Add cases, then run them. Each model's verdict appears beside its line of SKILL.md.
        </EmptyState>
      )}
      <EditEffect verdicts={verdicts} text={text} />
      {failingRows.map(({ line, cells }) => (
        <div key={line} class="skill-finding">
          <p class="mono small skill-excerpt">
            <span class="muted">Line {line}</span> {lines[line - 1]}
          </p>
          {cells.map((cell) => (
            <a
              key={cell.model + cell.verdict}
              class={cell.isStale ? 'muted' : cell.tone}
              href={createSelectionHref(cell)}
            >
              <span class="toned">{cell.icon}</span> {formatCell(cell)}
            </a>
          ))}
        </div>
      ))}
      {failingModels.length > 0 && (
        <div class="skill-finding">
          <p class="muted small">Follow cases that did not pass</p>
          {failingModels.map((selection) => (
            <a
              key={selection.model}
              class="fail"
              href={createSelectionHref({ ...selection, verdict: 'follows' })}
            >
              <span class="toned">{VERDICT_ICONS.fail}</span> {selection.model}
            </a>
          ))}
        </div>
      )}
      {models.length > 0 && (
        <p class="muted small">
          Select a verdict in the gutter, or press Alt+Enter on its line, to read its trials.
        </p>
      )}
      {Object.entries(runs).map(([run, { startedAt, staleness, notices }]) => (
        <div key={run} class="small">
          <a href={createHref('runs', { run })}>Run of {formatDate(startedAt)}</a>
          {staleness && <p class="muted">{staleness}</p>}
          <Notices title="Warnings" notices={notices} />
        </div>
      ))}
    </div>
  );
}

/** The rates that differ from those before the last edit. A stale result says nothing about that edit. */
function EditEffect({ verdicts, text }: Pick<ResultsProps, 'verdicts' | 'text'>) {
  const changes = verdicts.models.flatMap((model) =>
    METRICS.flatMap((metric) => {
      const measurement = getMeasurement(model, metric);
      const change = isMeasurementStale(measurement, verdicts, text) ? undefined : measurement?.change;
      const comparison = change?.isEdit && change.comparisons.find((entry) => entry.metric === metric);
      return comparison ? { model: model.id, comparison } : [];
    }),
  );
  if (changes.length === 0) return null;
  const differences = changes.filter(({ comparison }) => comparison.delta !== 0);
  const [isBetter, isWorse] = ['better', 'worse'].map((verdict) =>
    changes.some(({ comparison }) => comparison.verdict === verdict),
  );
  const [tone, title] = isWorse
    ? ([
        'fail',
        isBetter ? 'The last edit made some rates better and some worse' : 'The last edit made it worse',
      ] as const)
    : isBetter
      ? (['pass', 'The last edit helped'] as const)
      : ([
          'info',
          differences.length > 0
            ? 'The effect of the last edit is inconclusive'
            : 'The last edit changed no rate',
        ] as const);
  return (
    <Callout tone={tone} title={title}>
      {differences.map(({ model, comparison }) => (
        <p key={model + comparison.metric} class="small">
          <b>{model}</b>: {formatChange(comparison, true)}
          {comparison.casesToSettle && `. About ${comparison.casesToSettle} cases are needed to detect it`}.
        </p>
      ))}
    </Callout>
  );
}
