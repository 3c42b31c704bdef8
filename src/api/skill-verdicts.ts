import { type Comparison, compareRuns } from '../eval/compare/compare.ts';
import { type Case, isControl } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { createCaseLookup, type Run, type SkillRecord } from '../eval/data/run.ts';
import { formatRunnerId } from '../eval/data/runner-id.ts';
import type { Notice, RunPage } from '../eval/report/page-data.ts';
import { createRunPage } from '../eval/report/run-page.ts';
import { findStaleness } from '../eval/report/staleness.ts';
import { resolveReportsDirectory } from '../eval/store/list.ts';
import { InputError } from '../runtime/errors.ts';
import type { Host } from '../runtime/host.ts';
import { memoize } from '../runtime/memoize.ts';
import { createIndexedRunReader } from './run-index.ts';
import { listSkillRuns, narrowRun, type SkillRunOutline } from './skill-runs.ts';

/** The latest run of one kind of case on one model. */
export interface Measurement {
  run: string;
  result: RunPage['results'][number];
  /** The comparison with the latest run of another version of the skill, or else with the previous run. */
  change?: { run: string; isEdit: boolean; comparisons: Comparison[] };
}

export type ModelVerdicts = { id: string } & Partial<Record<Case['kind'], Measurement>>;

export interface MeasuredRun {
  startedAt: string;
  /** The SKILL.md that the run measured. The verdicts' line numbers refer to it. */
  source: string;
  /** Names the files that changed after the run. */
  staleness?: string;
  notices: Notice[];
}

export interface SkillVerdicts {
  /** Sorted by id. */
  models: ModelVerdicts[];
  /** By `Measurement.run`. */
  runs: Record<string, MeasuredRun>;
  warnings: string[];
}

export interface SkillVerdictsInput {
  /** The absolute path of a SKILL.md. */
  path: string;
  /** In epoch milliseconds. Excludes later runs, such as one in progress. */
  startedBefore?: number;
}

type LoadedOutline = SkillRunOutline & { run: Run };

/**
 * Each model's latest results for the SKILL.md at `path`. Trigger and follow cases are looked up separately, so that a
 * run of one kind does not hide the other's results.
 */
export async function readSkillVerdicts(
  { path, startedBefore = Number.POSITIVE_INFINITY }: SkillVerdictsInput,
  { host }: Pick<OperationContext, 'host'>,
): Promise<SkillVerdicts> {
  const warnings: string[] = [];
  const emitWarning = (message: string): void => void warnings.push(message);
  const outlines = (await listSkillRuns(path, { host, emitWarning })).filter(
    ({ startedAt }) => Date.parse(startedAt) < startedBefore,
  );
  const findLatestRun = createRunFinder(host, emitWarning);
  const getPage = memoize(({ run, label }: LoadedOutline) => createRunPage(narrowRun(run, label)).page);
  const getComparer = memoize((after: Run) =>
    memoize((before: Run) => compareRuns({ run: before }, { run: after }).comparisons),
  );
  const runs: SkillVerdicts['runs'] = {};

  async function readMeasurement(model: string, kind: Case['kind']): Promise<Measurement | undefined> {
    const latest = await findLatestRun(outlines, model, kind);
    if (!latest) return undefined;
    const { run, label, directory, version } = latest;
    const page = getPage(latest);
    runs[run.id] ??= await describeRun(latest, page, host);
    const earlier = outlines.slice(outlines.findIndex((outline) => outline.directory === directory) + 1);
    const otherVersions = earlier.filter((outline) => outline.version !== version);
    const previous =
      (await findLatestRun(otherVersions, model, kind)) ?? (await findLatestRun(earlier, model, kind));
    const isSelected = (row: Comparison): boolean =>
      row.skill === label &&
      formatRunnerId(row) === model &&
      (row.metric === 'follows') === (kind === 'follow');
    return {
      run: run.id,
      result: page.results.find((result) => result.model === model) as Measurement['result'],
      change: previous && {
        run: previous.run.id,
        isEdit: previous.version !== version,
        // Whole runs are compared, since p is adjusted over all of their skills and models.
        comparisons: getComparer(run)(previous.run).filter(isSelected),
      },
    };
  }

  const models: ModelVerdicts[] = [];
  for (const id of [...new Set(outlines.flatMap((outline) => outline.models))].sort()) {
    const [trigger, follow] = [await readMeasurement(id, 'trigger'), await readMeasurement(id, 'follow')];
    if (trigger || follow) models.push({ id, trigger, follow });
  }
  return { models, runs, warnings };
}

/** Returns a function that finds the first of `outlines` with a stored trial of `kind` on `model`. It reads each run once. */
function createRunFinder(host: Host, emitWarning: OperationContext['emitWarning']) {
  const readRun = createIndexedRunReader(host);
  const loadOutline = memoize(async (outline: SkillRunOutline): Promise<LoadedOutline | undefined> => {
    try {
      const run = await readRun(outline.directory);
      for (const warning of run.warnings ?? []) emitWarning(warning);
      return { ...outline, run };
    } catch (error) {
      if (!(error instanceof InputError) || error.code === 'bad-reviews') throw error;
      emitWarning(`Skipped a stored run. ${error.message}`);
      return undefined;
    }
  });
  return async (outlines: SkillRunOutline[], model: string, kind: Case['kind']) => {
    for (const outline of outlines) {
      if (!outline.models.includes(model) || !outline.caseKinds.includes(kind)) continue;
      const loaded = await loadOutline(outline);
      const findCase = createCaseLookup(loaded?.run.suites ?? []);
      const hasTrial = loaded?.run.trials.some((trial) => {
        const testCase = trial.skill === outline.label && trial.model === model ? findCase(trial) : undefined;
        return testCase?.kind === kind && !isControl(testCase);
      });
      if (hasTrial) return loaded;
    }
    return undefined;
  };
}

async function describeRun({ run, label }: LoadedOutline, page: RunPage, host: Host): Promise<MeasuredRun> {
  return {
    startedAt: run.startedAt,
    source: (run.skills[label] as SkillRecord).source,
    staleness: await findStaleness(narrowRun(run, label), host, resolveReportsDirectory(host)),
    notices: page.notices,
  };
}
