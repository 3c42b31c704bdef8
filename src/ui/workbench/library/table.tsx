import type { Metric } from '../../../eval/data/case.ts';
import {
  formatRate,
  METRIC_NAMES,
  METRICS,
  pluralize,
  roundPercent,
} from '../../../eval/data/number-format.ts';
import { formatDate } from '../../components.tsx';
import { createHref } from '../../location.ts';
import { getTone } from '../../rate.tsx';
import { formatPath, shortenPaths } from '../connection.ts';
import { Badge, TONE_ICONS } from '../controls.tsx';
import { VERDICT_ICONS } from '../skill/verdict-rows.ts';
import { countFindings, hasNoSuite, isPartial, type LibraryRow, SCOPE_LABELS } from './rows.ts';

const METRIC_LABELS: Record<Metric, string> = {
  fires: 'Trigger',
  falseFires: 'False positive',
  follows: 'Follow',
};
const SEVERITIES = [
  { severity: 'error', noun: 'error', tone: 'fail' },
  { severity: 'warning', noun: 'warning', tone: 'warn' },
  { severity: 'info', noun: 'note', tone: undefined },
] as const;

export function LibraryTable({ rows, models }: { rows: LibraryRow[]; models: string[] }) {
  return (
    <div class="card library-scroll">
      <table class="data library-table">
        <thead>
          <tr>
            <th scope="col">Skill</th>
            <th scope="col">Status</th>
            {models.length > 0 && <th scope="col">Rate</th>}
            {models.map((model) => (
              <th key={model} scope="col" class="library-model">
                {model.split(/(?<=[/:])/).map((part, index) => (
                  <span key={index}>{part}</span>
                ))}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.path} onKeyDown={moveRateFocus}>
              <SkillCell row={row} />
              <StatusCell row={row} />
              {models.length > 0 && <RateCells row={row} models={models} />}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A row's rates are one tab stop, and the arrow keys move among them. */
function moveRateFocus(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  const links = [...event.currentTarget.querySelectorAll<HTMLElement>('.library-rates a')];
  const index = links.indexOf(event.target as HTMLElement);
  if (!step || index < 0 || event.altKey || event.metaKey) return;
  event.preventDefault();
  links[index + step]?.focus();
}

function SkillCell({ row: { path, name, description, scope, isShadowed, check } }: { row: LibraryRow }) {
  const problem = check?.problem;
  const tone = problem?.severity === 'error' ? 'fail' : 'warn';
  return (
    <th scope="row">
      <a class="library-name" href={createHref('skill', { path })}>
        {name}
      </a>
      <span class="library-description small" dir="auto" title={description}>
        {description}
      </span>
      <span class="library-description muted small" title={path}>
        {SCOPE_LABELS[scope]}
        {isShadowed && ', shadowed'}
        {scope !== 'built-in' && ` · ${formatPath(path).replace(/.SKILL\.md$/, '')}`}
      </span>
      {problem && (
        <a class={`library-error ${tone}`} href={createHref('skill', { path, line: problem.line })}>
          {TONE_ICONS[tone]} Line {problem.line}: {shortenPaths(problem.message)}
        </a>
      )}
      {check?.suiteErrors[0] && (
        <a class="library-error fail" href={createHref('skill', { path, tab: 'cases' })}>
          ✗ {shortenPaths(check.suiteErrors[0])}
        </a>
      )}
    </th>
  );
}

/** Omits the skill's own directory from `change`. */
function formatChange({ path }: LibraryRow, change: string): string {
  const directory = formatPath(path).replace(/SKILL\.md$/i, '');
  return shortenPaths(change.startsWith(directory) ? change.slice(directory.length) : change);
}

function StatusCell({ row }: { row: LibraryRow }) {
  const { path, check, results } = row;
  const changed = results?.find((result) => result.changed)?.changed;
  return (
    <td class="library-status">
      <div class="row">
        {SEVERITIES.map(({ severity, noun, tone }) => {
          const line = check?.findings.find((finding) => finding.severity === severity)?.line;
          return (
            line !== undefined && (
              <a key={severity} href={createHref('skill', { path, line })}>
                <Badge tone={tone}>{pluralize(countFindings(row, severity), noun)}</Badge>
              </a>
            )
          );
        })}
        {check?.findings.length === 0 && <span class="muted small">✓ Lint clean</span>}
        {hasNoSuite(row) ? (
          <a href={createHref('skill', { path, tab: 'cases' })}>
            <Badge>No suite</Badge>
          </a>
        ) : (
          check && results?.length === 0 && <Badge>Not run</Badge>
        )}
      </div>
      {changed && (
        <span class="detail">
          <b class="toned warn">* Stale.</b> Changed: {formatChange(row, changed)}
        </span>
      )}
    </td>
  );
}

function RateCells({ row, models }: { row: LibraryRow; models: string[] }) {
  if (!row.results?.length) return <td class="library-no-rates" colSpan={models.length + 1} />;
  const keys = new Set(
    row.results.flatMap(({ model, rates }) => rates.map(({ metric }) => `${model} ${metric}`)),
  );
  const firstKey = models
    .flatMap((model) => METRICS.map((metric) => `${model} ${metric}`))
    .find((key) => keys.has(key));
  return (
    <>
      <td class="library-metrics" aria-hidden="true">
        {METRICS.map((metric) => (
          <span key={metric}>{METRIC_LABELS[metric]}</span>
        ))}
      </td>
      {models.map((model) => (
        <td key={model} class="library-rates" data-model={model}>
          {row.results?.some((result) => result.model === model) &&
            METRICS.map((metric) => (
              <RateLink
                key={metric}
                row={row}
                model={model}
                metric={metric}
                isFirst={`${model} ${metric}` === firstKey}
              />
            ))}
        </td>
      ))}
    </>
  );
}

/** Links to the trials that the rate counts. */
function RateLink(props: { row: LibraryRow; model: string; metric: Metric; isFirst: boolean }) {
  const { row, model, metric, isFirst } = props;
  const result = row.results?.find(
    (other) => other.model === model && other.rates.some((entry) => entry.metric === metric),
  );
  const entry = result?.rates.find((other) => other.metric === metric);
  if (!result || !entry) return <span class="muted">–</span>;
  const { rate, unmeasured } = entry;
  const { run, label, startedAt, changed, caseCount, kind } = result;
  const notes = [
    { mark: '*', text: changed && `stale, changed: ${formatChange(row, changed)}` },
    {
      mark: '†',
      text: isPartial(row, result) && `${caseCount} of ${row.check?.caseCounts?.[kind]} cases ran`,
    },
    { mark: '?', text: unmeasured > 0 && `${pluralize(unmeasured, 'trial')} unmeasured` },
  ].filter(({ text }) => text);
  const title = [
    `${row.name} on ${model}: ${METRIC_NAMES[metric]} ${rate ? formatRate(rate) : 'unmeasured'}`,
    ...notes.map(({ text }) => text),
    formatDate(startedAt),
  ].join('; ');
  const tone = rate ? getTone(metric, rate, unmeasured) : 'unmeasured';
  return (
    <a
      class={changed ? 'stale' : tone}
      href={createHref('runs', { run, open: 'rate', of: label, on: model, item: metric })}
      tabIndex={isFirst ? 0 : -1}
      aria-label={title}
      title={title}
    >
      {(tone === 'fail' || tone === 'moderate') && `${VERDICT_ICONS[tone]} `}
      {rate ? `${roundPercent(rate.rate)}%` : '–'}
      <span class="library-marks">{notes.map(({ mark }) => mark).join('')}</span>
    </a>
  );
}
