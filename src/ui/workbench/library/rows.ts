import type { LibrarySkill, SkillCheck } from '../../../api/library.ts';
import type { KindResult } from '../../../api/library-rates.ts';
import type { Metric } from '../../../eval/data/case.ts';
import { createSearchTest, normalizeText } from '../../search.tsx';

export interface LibraryRow extends LibrarySkill {
  /** Undefined while it is loading, as is `results`. */
  check?: SkillCheck;
  results?: KindResult[];
}

export const SCOPE_LABELS: Record<LibrarySkill['scope'], string> = {
  project: 'Project',
  user: 'User',
  plugin: 'Plugin',
  'built-in': 'Built-in',
  path: 'External',
};

export const countFindings = ({ check }: LibraryRow, severity: string): number =>
  check?.findings.filter((finding) => finding.severity === severity).length ?? 0;

/** Whether the run had fewer cases than the suites do, as after `--case` or a new suite. */
export const isPartial = ({ check }: LibraryRow, { kind, caseCount }: KindResult): boolean =>
  caseCount < (check?.caseCounts?.[kind] ?? 0);

export const hasNoSuite = ({ check }: LibraryRow): boolean =>
  check !== undefined && !check.caseCounts && check.suiteErrors.length === 0;

export const STATUS_FILTERS: Record<string, { label: string; matches(row: LibraryRow): boolean }> = {
  broken: {
    label: 'Broken files',
    matches: ({ check }) => Boolean(check?.problem || check?.suiteErrors.length),
  },
  findings: { label: 'Lint findings', matches: ({ check }) => Boolean(check?.findings.length) },
  stale: { label: 'Stale rates', matches: ({ results = [] }) => results.some(({ changed }) => changed) },
  'not-run': { label: 'Not run', matches: ({ results }) => results?.length === 0 },
  'no-suite': { label: 'No suite', matches: hasNoSuite },
};

/** The worst rate across models, where higher is worse. −1 if there is none. */
function getFailureRate({ results = [] }: LibraryRow, metric: Metric): number {
  const rates = results.flatMap(
    ({ rates }) => rates.find((entry) => entry.metric === metric)?.rate?.rate ?? [],
  );
  return Math.max(-1, ...rates.map((rate) => (metric === 'falseFires' ? rate : 1 - rate)));
}

const getLatestStart = (results: KindResult[] = []): number =>
  Math.max(0, ...results.map(({ startedAt }) => Date.parse(startedAt)));

/** Rows are sorted by descending rank, then by name. */
export const SORT_ORDERS: Record<string, { label: string; getRank(row: LibraryRow): number }> = {
  name: { label: 'Name', getRank: () => 0 },
  latest: { label: 'Latest run', getRank: ({ results }) => getLatestStart(results) },
  findings: {
    label: 'Most lint findings',
    getRank: (row) =>
      countFindings(row, 'error') * 1e6 + countFindings(row, 'warning') * 1e3 + countFindings(row, 'info'),
  },
  fires: { label: 'Lowest trigger rate', getRank: (row) => getFailureRate(row, 'fires') },
  falseFires: { label: 'Highest false-positive rate', getRank: (row) => getFailureRate(row, 'falseFires') },
  follows: { label: 'Lowest follow rate', getRank: (row) => getFailureRate(row, 'follows') },
};

/** Every word of `search` must occur in the name or the description. */
export function matchesSearch({ name, description }: LibrarySkill, search: string): boolean {
  return createSearchTest(search)(normalizeText(`${name} ${description}`));
}

/** Applies the URL's parameters. An unknown `status` or `sort` is ignored. */
export function selectRows(rows: LibraryRow[], params: Record<string, string | undefined>): LibraryRow[] {
  const { search = '', scope, status = '', model, sort = '' } = params;
  const getRank = (row: LibraryRow): number => SORT_ORDERS[sort]?.getRank?.(row) ?? 0;
  return rows
    .map((row) =>
      model ? { ...row, results: row.results?.filter((result) => result.model === model) } : row,
    )
    .filter((row) => matchesSearch(row, search) && (!scope || row.scope === scope))
    .filter((row) => STATUS_FILTERS[status]?.matches?.(row) ?? true)
    .sort((a, b) => getRank(b) - getRank(a));
}

/** The models with a result, the most recently run first. */
export function listModels(rows: LibraryRow[]): string[] {
  const results = rows.flatMap(({ results = [] }) => results);
  return [...Map.groupBy(results, ({ model }) => model)]
    .map(([model, group]) => ({ model, start: getLatestStart(group) }))
    .sort((a, b) => b.start - a.start || a.model.localeCompare(b.model))
    .map(({ model }) => model);
}
