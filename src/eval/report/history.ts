import { InputError } from '../../runtime/errors.ts';
import type { Compared } from '../compare/compare.ts';
import { matchSkills } from '../compare/match.ts';
import type { Run, RunHeader } from '../data/run.ts';
import type { RunReader } from '../judge/reviews.ts';
import { scoreRun } from '../score/score.ts';
import { computeMetrics } from '../score/summary.ts';
import { listRuns } from '../store/list.ts';
import { readHeader } from '../store/read.ts';
import type { History, HistoryPoint } from './page-data.ts';
import { countTrials } from './trial-counts.ts';

const MAX_POINTS = 20;

export interface HistoryOptions {
  readRun: RunReader;
  /** Runs that get a point whatever their age, such as the compared ones. */
  pinnedRuns?: Run[];
  /** The runs to consider, newest first. Defaults to all in `reports`. */
  directories?: string[];
}

/** Reads each skill's rates from its latest runs, excluding shards. `skills` are labels of `reference`. */
export async function readHistory(
  reports: string,
  reference: RunHeader,
  skills: string[],
  { readRun, pinnedRuns = [], directories = listRuns(reports) }: HistoryOptions,
): Promise<History> {
  const histories = skills.map((skill) => ({ skill, points: [] as VersionedPoint[], hasOlderRuns: false }));
  const skipped: string[] = [];
  for (const directory of directories) {
    const incomplete = histories.filter(({ hasOlderRuns }) => !hasOlderRuns);
    if (incomplete.length === 0) break;
    try {
      const header = readHeader(directory);
      if (header.shards) continue;
      const labels = matchSkills(reference, header);
      let getPoint: ReturnType<typeof createPointLookup> | undefined;
      for (const history of incomplete.filter(({ skill }) => labels.has(skill))) {
        if (history.points.length < MAX_POINTS) {
          getPoint ??= createPointLookup(await readRun(directory));
          history.points.push(getPoint(labels.get(history.skill) as string));
        } else history.hasOlderRuns = !pinnedRuns.some(({ id }) => id === header.id);
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      skipped.push(error.message.replace(reports, '…'));
    }
  }
  for (const run of pinnedRuns) {
    const labels = matchSkills(reference, run);
    let getPoint: ReturnType<typeof createPointLookup> | undefined;
    for (const { skill, points } of histories) {
      if (!labels.has(skill) || points.some((point) => point.run === run.id)) continue;
      getPoint ??= createPointLookup(run);
      points.push(getPoint(labels.get(skill) as string));
    }
  }
  return {
    skills: histories.map((history) => ({ ...history, points: sortPoints(history.points) })),
    skipped,
  };
}

type VersionedPoint = Omit<HistoryPoint, 'edited'> & { version: string };

function createPointLookup(run: Run): (skill: string) => VersionedPoint {
  const scores = scoreRun(run);
  return (skill) => ({
    run: run.id,
    startedAt: run.startedAt,
    version: `${run.skills[skill]?.hash}\n${run.skills[skill]?.source}`,
    results: scores
      .filter((score) => score.skill === skill)
      .map((score) => ({ model: score.model, ...computeMetrics(score), trialCounts: countTrials(score) })),
  });
}

function sortPoints(points: VersionedPoint[]): HistoryPoint[] {
  return points
    .toSorted((a, b) => a.startedAt.localeCompare(b.startedAt))
    .map(({ version, ...point }, index, sorted) => ({
      ...point,
      edited: index > 0 && sorted[index - 1]?.version !== version,
    }));
}

/** The history of the compared skills, which includes both compared runs. */
export function readComparisonHistory(
  compared: Compared,
  before: Run,
  after: Run,
  reports: string,
  readRun: RunReader,
): Promise<History> {
  const skills = [...new Set(compared.comparisons.map(({ skill }) => skill))];
  return readHistory(reports, after, skills, { readRun, pinnedRuns: [before, after] });
}
