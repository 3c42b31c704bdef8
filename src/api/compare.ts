import { type Compared, compareRuns } from '../eval/compare/compare.ts';
import { describeOmission } from '../eval/compare/omissions.ts';
import { countRunners, listRunners, resolveSides, selectRunner } from '../eval/compare/sides.ts';
import type { OperationContext } from '../eval/data/context.ts';
import type { Run } from '../eval/data/run.ts';
import { createRunReader, type RunReader } from '../eval/judge/reviews.ts';
import { resolveReportsDirectory } from '../eval/store/list.ts';
import type { AgentName } from '../runtime/agents/names.ts';
import { InputError } from '../runtime/errors.ts';
import { tryParseModelId } from '../runtime/models/ids.ts';
import { createContext } from './context.ts';
import { loadRun, type RunInput, type StoreOptions } from './runs.ts';

export interface CompareInput {
  /** The earlier and the later run. `resolveSides` selects any that is omitted. */
  runs: [RunInput, RunInput] | [string?];
  /** The model of both sides, or of each. Of more than two, the first is the reference, or in two runs each is compared with itself. */
  models?: string[];
  /** The agent of both sides, or of each. */
  agents?: AgentName[];
  reports?: string;
  /** Return a result without comparisons instead of throwing. */
  allowEmpty?: boolean;
}

export interface CompareResult {
  compared: Compared;
  before: Run;
  after: Run;
  reportsDirectory: string;
  /** Reads the other runs of the history, with the project's reviews. */
  readRun: RunReader;
}

/** Pairs two runs case by case, as `skillgauge compare` does. */
export async function compare(
  before: RunInput,
  after: RunInput,
  options: StoreOptions = {},
): Promise<Compared> {
  const input: CompareInput = { runs: [before, after], reports: options.reports, allowEmpty: true };
  return (await runCompare(input, createContext(options))).compared;
}

export async function runCompare(
  { runs, models = [], agents = [], reports, allowEmpty }: CompareInput,
  { host, emitWarning }: OperationContext,
): Promise<CompareResult> {
  if (models.length > 1 && agents.length > 1 && models.length !== agents.length)
    throw new InputError(
      'bad-usage',
      `${models.length} models cannot be paired with ${agents.length} agents.`,
      'Name one of either, or equally many.',
    );
  const filter = { models: models.map((id) => tryParseModelId(id)?.id ?? id), agents };
  const reportsDirectory = resolveReportsDirectory(host, reports);
  const loadSide = async (input: RunInput, index: 0 | -1) => {
    const side = typeof input === 'object' && 'run' in input ? input : { run: input };
    const run = typeof side.run === 'string' ? await loadRun(side.run, { host, reports }) : side.run;
    const sideFilter = {
      models: side.model ? [side.model] : filter.models,
      agents: side.agent ? [side.agent] : filter.agents,
    };
    return countRunners(sideFilter) > 2
      ? { run, models: listRunners(run, sideFilter) }
      : { run, model: selectRunner(run, sideFilter, index) };
  };
  const [before, after] =
    runs.length === 2
      ? [await loadSide(runs[0], 0), await loadSide(runs[1], -1)]
      : await resolveSides(runs[0], filter, reportsDirectory, host, emitWarning);
  for (const warning of new Set([before, after].flatMap(({ run }) => run.warnings ?? [])))
    emitWarning(warning);
  const compared = compareRuns(before, after);
  if (compared.comparisons.length > 0 || allowEmpty)
    return {
      compared,
      before: before.run,
      after: after.run,
      reportsDirectory,
      readRun: createRunReader(host),
    };
  const message = `${compared.before} and ${compared.after} have no measured case in common.`;
  throw new InputError(
    'nothing-to-compare',
    [message, ...compared.notCompared.map(describeOmission)].join('\n  '),
    'Compare runs of the same suite, on the same model.',
  );
}

/** Writes the comparison's HTML page, and returns the path. */
export async function writeComparisonPage({
  compared,
  before,
  after,
  reportsDirectory,
  readRun,
}: CompareResult): Promise<string> {
  return (await import('../eval/report/write.ts')).writeComparison(
    compared,
    before,
    after,
    reportsDirectory,
    readRun,
  );
}
