import type { CaseResult } from '../../../api/case-results.ts';
import type { SuiteRow } from '../../../api/suite-table.ts';
import type { Section } from '../../../authoring/cases/case-edit.ts';
import { truncateLine } from '../../../eval/data/number-format.ts';
import { STATUS_ICONS } from '../../components.tsx';
import { useRowLimit } from '../../paging.tsx';
import { Button } from '../controls.tsx';
import { moveTableFocus } from '../grid-focus.ts';
import { createTrialHref } from '../skill/trial-link.ts';
import { MAX_WIDE_COLUMNS, ModelNumber } from '../skill/verdict-gutter.tsx';
import { SECTION_TITLES } from './case-form.tsx';

export interface CaseActions {
  addCase(section: Section): void;
  editCase(row: SuiteRow): void;
  moveCase(row: SuiteRow): void;
  deleteCase(row: SuiteRow): void;
}

interface CaseTableProps {
  rows: SuiteRow[];
  results: CaseResult[];
  /** In the gutter's order, so that each model has the same number in both. */
  models: string[];
  /** Absent if the table is read-only. */
  actions?: CaseActions;
}

type ResultLookup = (row: SuiteRow, model: string) => CaseResult | undefined;

const EMPTY_TEXTS: Record<Section, string> = {
  should: 'Add requests for which a model should load this skill.',
  should_not: 'Add near misses: requests that resemble the skill’s, but are not for it.',
  follow: 'Add a task, with checks of what the model does once the skill is loaded.',
};

const isStaleResult = (row: SuiteRow, result?: CaseResult): boolean =>
  result !== undefined && (result.isStale || result.checksHash !== row.checksHash);

export function CaseTable({ rows, results, models, actions }: CaseTableProps) {
  const resultsByKey = new Map(results.map((result) => [`${result.model}\n${result.caseId}`, result]));
  const findResult: ResultLookup = ({ id }, model) => resultsByKey.get(`${model}\n${id}`);
  const sections = Object.keys(SECTION_TITLES) as Section[];
  return (
    <div class="case-table">
      <table
        aria-label="Cases"
        class={models.length > MAX_WIDE_COLUMNS ? 'compact' : undefined}
        onKeyDown={moveTableFocus}
      >
        {models.length > 0 && (
          <thead>
            <tr>
              <th scope="col">Latest result</th>
              {models.map((model, index) => (
                <th key={model} scope="col" title={model} aria-label={model}>
                  <ModelNumber index={index} />
                </th>
              ))}
            </tr>
          </thead>
        )}
        {sections.map((section) => (
          <SectionRows
            key={section}
            {...{ section, models, findResult, actions }}
            rows={rows.filter((row) => row.section === section)}
          />
        ))}
      </table>
      {rows.some((row) => models.some((model) => isStaleResult(row, findResult(row, model)))) && (
        <p class="muted small">
          * Measured before a change to the skill, its competitors or the case’s checks.
        </p>
      )}
    </div>
  );
}

function SectionRows(
  props: Omit<CaseTableProps, 'results'> & { section: Section; findResult: ResultLookup },
) {
  const { section, rows, models, findResult, actions } = props;
  const { limit, showMoreButton } = useRowLimit(rows.length, `${section}_rows`);
  const title = SECTION_TITLES[section];
  if (rows.length === 0 && !actions) return null;
  return (
    <tbody class="paged" aria-label={title}>
      <tr class="case-section">
        <th scope="rowgroup">
          <div class="row">
            <span class="spacer">
              {title} <span class="muted">{rows.length}</span>
            </span>
            {actions && (
              <Button
                small
                aria-label={`Add case: ${title.toLowerCase()}`}
                onClick={() => actions.addCase(section)}
              >
                Add
              </Button>
            )}
          </div>
        </th>
        {models.length > 0 && <td colSpan={models.length} />}
      </tr>
      {rows.slice(0, limit).map((row) => (
        <tr key={row.index}>
          <th scope="row">
            <CaseCell row={row} actions={actions} />
          </th>
          {models.map((model) => (
            <td key={model}>
              <ResultLink
                row={row}
                result={findResult(row, model)}
                isTabStop={model === models.find((other) => findResult(row, other))}
              />
            </td>
          ))}
        </tr>
      ))}
      {(rows.length === 0 || showMoreButton) && (
        <tr>
          <td class="muted" colSpan={models.length + 1}>
            {showMoreButton || EMPTY_TEXTS[section]}
          </td>
        </tr>
      )}
    </tbody>
  );
}

function CaseCell({ row, actions }: { row: SuiteRow; actions?: CaseActions }) {
  const { section, name, prompt, instead, checks, otherKeys } = row;
  const title = truncateLine(name || prompt, 60);
  const moveLabel = `Move to ${section === 'should' ? 'should not trigger' : 'should trigger'}${instead && ', without “instead”'}`;
  const renderAction = (label: string, icon: string, onClick: (target: SuiteRow) => void) => (
    <Button
      small
      variant="quiet"
      title={label}
      aria-label={`${label}: ${title}`}
      onClick={() => onClick(row)}
    >
      {icon}
    </Button>
  );
  return (
    <div class="case-cell">
      <div class="spacer">
        {name && <b dir="auto">{name}</b>}
        <p dir="auto">{prompt}</p>
        {instead && <p class="muted small">instead: {instead}</p>}
        {checks.map(({ key, value }, index) => (
          <p key={index} class="mono muted">
            {key ? `${key}: ${value}` : value}
          </p>
        ))}
        {Object.keys(otherKeys).length > 0 && (
          <details class="muted small">
            <summary>{Object.keys(otherKeys).join(', ')}</summary>
            {Object.entries(otherKeys).map(([key, value]) => (
              <pre key={key} class="mono">{`${key}:\n${value.replace(/^/gm, '  ')}`}</pre>
            ))}
          </details>
        )}
      </div>
      {actions && (
        <div class="case-actions">
          {renderAction('Edit', '✎', actions.editCase)}
          {section !== 'follow' &&
            renderAction(moveLabel, section === 'should' ? '↓' : '↑', actions.moveCase)}
          {renderAction('Delete', '✕', actions.deleteCase)}
        </div>
      )}
    </div>
  );
}

/** The passed trials of a case. It links to the first failed trial, else unmeasured, else passed. */
function ResultLink({ row, result, isTabStop }: { row: SuiteRow; result?: CaseResult; isTabStop: boolean }) {
  const trial = ['fail', 'unmeasured', 'pass']
    .map((status) => result?.trials.find((other) => other.status === status))
    .find(Boolean);
  if (!result || !trial)
    return (
      <span class="muted" title="Not run">
        –
      </span>
    );
  const { runId, model, caseId, trials } = result;
  const passCount = trials.filter(({ status }) => status === 'pass').length;
  const isStale = isStaleResult(row, result);
  const label = `${model}: ${passCount} of ${trials.length} passed${isStale ? ', stale' : ''}`;
  return (
    <a
      class={`chip ${trial.status}${isStale ? ' stale' : ''}`}
      href={createTrialHref(runId, { model, caseId, repeat: trial.repeat })}
      tabIndex={isTabStop ? 0 : -1}
      aria-label={label}
      title={[label, trial.reason].filter(Boolean).join('\n')}
    >
      <span>
        {STATUS_ICONS[trial.status]}
        {isStale && '*'}
      </span>{' '}
      <span>
        {passCount}/{trials.length}
      </span>
    </a>
  );
}
