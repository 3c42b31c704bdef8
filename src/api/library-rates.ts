import { existsSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isControl, METRICS, type Metric } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import type { Run, RunHeader } from '../eval/data/run.ts';
import { getReviewsPath } from '../eval/judge/review-file.ts';
import { createChangeLister } from '../eval/report/staleness.ts';
import { filterCasesByMetric, scoreRun } from '../eval/score/score.ts';
import { computeMetrics } from '../eval/score/summary.ts';
import type { Rate } from '../eval/stats/rate.ts';
import { HEADER_FILE, TRIALS_FILE } from '../eval/store/layout.ts';
import { resolveReportsDirectory } from '../eval/store/list.ts';
import { getErrorMessage, InputError } from '../runtime/errors.ts';
import { yieldIfSliceExpired } from '../runtime/event-loop.ts';
import type { Host } from '../runtime/host.ts';
import { memoize } from '../runtime/memoize.ts';
import { findProjectRoot } from '../runtime/project-root.ts';
import type { Skill } from '../runtime/skills/skill.ts';
import { findLibrarySkills } from './library.ts';
import { createIndexedRunReader } from './run-index.ts';
import { listRunOutlines, narrowRun } from './skill-runs.ts';

type CaseKind = 'trigger' | 'follow';

/** The rates of one kind of case, for one skill on one model in one run. */
export interface KindResult {
  run: string;
  startedAt: string;
  /** The skill's key in `Run.skills`. */
  label: string;
  model: string;
  kind: CaseKind;
  caseCount: number;
  rates: { metric: Metric; rate: Rate | null; unmeasured: number }[];
  /** The first change that the run's own page names. Absent if the result is current. */
  changed?: string;
}

/** What the library needs of one skill in a run. */
interface SkillDigest {
  /** Without the run's other skills. */
  header: RunHeader;
  results: KindResult[];
}

/** By run directory. `version` covers the files that scores are derived from. */
const digestCache = new Map<string, { version: string; digests: Map<string, SkillDigest> }>();

/** The latest result of each skill, model and kind of case. `results` is keyed by `LibrarySkill.path`. */
export async function readLibraryRates(
  _input: object,
  { host, signal }: Pick<OperationContext, 'host' | 'signal'>,
): Promise<{ results: Record<string, KindResult[]>; warnings: string[] }> {
  const warnings = new Set<string>();
  const outlines = await listRunOutlines({ host, emitWarning: (message) => warnings.add(message) });
  const { skills } = await findLibrarySkills(host);
  const projectRoot = findProjectRoot(host);
  const getRealPath = memoize((file: string) => {
    const path = resolve(projectRoot, file);
    return existsSync(path) ? realpathSync.native(path) : path;
  });
  const skillsByFile = new Map(skills.map((skill) => [getRealPath(skill.file), skill]));
  const readDigests = createDigestReader(host, (message) => warnings.add(`Skipped a stored run. ${message}`));
  const listChanges = createChangeLister(host, resolveReportsDirectory(host));
  const latestResults = new Map<Skill, Map<string, KindResult>>();
  for (const { directory, label, file, models, caseKinds } of outlines) {
    const skill = skillsByFile.get(getRealPath(file));
    if (!skill) continue;
    const latest = latestResults.getOrInsert(skill, new Map());
    if (models.every((model) => caseKinds.every((kind) => latest.has(`${kind} ${model}`)))) continue;
    await yieldIfSliceExpired();
    signal?.throwIfAborted();
    const digest = (await readDigests(directory))?.get(label);
    if (!digest) continue;
    const [changed] = await listChanges(digest.header).catch((error) => [
      `a file that cannot be loaded (${getErrorMessage(error)})`,
    ]);
    for (const result of digest.results)
      latest.getOrInsert(`${result.kind} ${result.model}`, { ...result, changed });
  }
  const entries = [...latestResults].map(([skill, latest]) => [skill.file, [...latest.values()]]);
  return { results: Object.fromEntries(entries), warnings: [...warnings] };
}

function createDigestReader(host: Host, onError: (message: string) => void) {
  const readRun = createIndexedRunReader(host);
  const reviewsPath = getReviewsPath(host);
  return memoize(async (directory: string) => {
    const version = [join(directory, HEADER_FILE), join(directory, TRIALS_FILE), reviewsPath]
      .map((file) => statSync(file, { throwIfNoEntry: false }))
      .map((stats) => `${stats?.mtimeMs}:${stats?.size}`)
      .join();
    try {
      if (digestCache.get(directory)?.version !== version)
        digestCache.set(directory, { version, digests: createDigests(await readRun(directory)) });
      return digestCache.get(directory)?.digests;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      onError(error.message);
      return undefined;
    }
  });
}

function createDigests(run: Run): Map<string, SkillDigest> {
  const { id, startedAt } = run;
  const digests = new Map<string, SkillDigest>(
    Object.keys(run.skills).map((label) => [
      label,
      { header: narrowRun({ ...run, trials: [] }, label), results: [] },
    ]),
  );
  for (const score of scoreRun(run)) {
    const { skill: label, model } = score;
    const metrics = computeMetrics(score);
    const countedCases = score.cases.filter(({ testCase }) => !isControl(testCase));
    for (const [kind, cases] of Map.groupBy(countedCases, ({ testCase }) => testCase.kind)) {
      // A run that was cancelled before these cases leaves their earlier result in place.
      if (!cases.some(({ trials }) => trials.some(({ trial }) => trial))) continue;
      const rates = METRICS.flatMap((metric) => {
        const trials = filterCasesByMetric(metric, cases).flatMap((scoredCase) => scoredCase.trials);
        const unmeasured = trials.filter(({ status }) => status === 'unmeasured').length;
        return trials.length > 0 ? { metric, rate: metrics[metric], unmeasured } : [];
      });
      digests
        .get(label)
        ?.results.push({ run: id, startedAt, label, model, kind, caseCount: cases.length, rates });
    }
  }
  return digests;
}
