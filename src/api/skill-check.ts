import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Case, Suite } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import type { Run } from '../eval/data/run.ts';
import { type Evaluation, evaluateSuites } from '../eval/evaluate.ts';
import { formatResultWarning, listResultWarnings } from '../eval/report/warnings.ts';
import { filterCasesByMetric, scoreRun } from '../eval/score/score.ts';
import { getSummaryExitCode, type Summary, summarize } from '../eval/score/summary.ts';
import { resolveReportsDirectory } from '../eval/store/list.ts';
import { findSuites } from '../eval/suite/find.ts';
import { InputError } from '../runtime/errors.ts';
import { readSourceSkills } from '../runtime/install/preview.ts';
import { createInstallContext } from '../runtime/install/store.ts';
import { removeShadowedSkills } from '../runtime/skills/discover.ts';
import { parseSkill, SKILL_FILE, type Skill } from '../runtime/skills/skill.ts';
import { createTemporaryDirectory, removeDirectory } from '../runtime/temporary-directory.ts';
import { type RunSettings, resolveOptions } from './options.ts';

export type SkillCheckInput = RunSettings & { source: string };

/** A `should` request of `skill` for which a model loaded `takenBy` first, in `trials` of its `measured` trials. */
export interface Collision {
  skill: string;
  takenBy: string;
  prompt: string;
  model: string;
  trials: number;
  measured: number;
  file: string;
  line: number;
}

export interface SkillCheckResult extends Evaluation {
  /** The names of the source's skills. */
  candidates: string[];
  collisions: Collision[];
  requestCount: number;
  summary: Summary;
  /** 3 if a trial is unmeasured, else 1 if there is a collision. */
  exitCode: number;
}

const isShouldCase = (testCase: Case): boolean => testCase.kind === 'trigger' && testCase.shouldFire;

/** `skillgauge skill check`: runs the project's `should` cases with the skills of `source` among the competitors. */
export async function checkSkillSource(
  input: SkillCheckInput,
  context: OperationContext,
): Promise<SkillCheckResult> {
  const options = resolveOptions(input, context.host);
  const found = await findSuites([], context.host);
  const sourceSkills = await readSourceSkills(input.source, createInstallContext({}, context));
  using cleanup = new DisposableStack();
  const temporaryDirectory = cleanup.adopt(createTemporaryDirectory(), removeDirectory);
  const candidates = removeShadowedSkills(sourceSkills).skills.map((skill) =>
    createListingOnlySkill(skill, temporaryDirectory),
  );
  const names = candidates.map(({ name }) => name);
  const suites = addCandidates(found.suites, candidates);
  const uncheckedNames = new Set(
    [...found.untestedSkills, ...found.suites.map(({ skill }) => skill)].map(({ name }) => name),
  );
  for (const { skill } of suites) uncheckedNames.delete(skill.name);
  for (const name of names.filter((candidateName) => uncheckedNames.delete(candidateName)))
    context.emitWarning(
      `The project also has a skill named "${name}". It is checked as replaced by the new one.`,
    );
  if (suites.length === 0) {
    const message = 'No other skill of this project has a `should` case, so there is nothing to check.';
    throw new InputError('no-case', message, '`skillgauge cases SKILL` drafts some.');
  }
  if (uncheckedNames.size > 0)
    context.emitWarning(`Not checked, for lack of \`should\` cases: ${[...uncheckedNames].join(', ')}.`);

  // These runs are not results of the project, so they are stored where `latest` and the history do not see them.
  const reports = join(resolveReportsDirectory(context.host, input.reports), 'checks');
  const runner = { ...options.runner, judge: undefined };
  const storage = { ...options.storage, reports };
  const evaluation = await evaluateSuites(suites, { ...options, runner, storage }, context);
  const summary = summarize(evaluation.run);
  const collisions = listCollisions(evaluation.run, names);
  const requestCount = new Set(suites.flatMap(({ cases }) => cases.filter(isShouldCase).map(({ id }) => id)))
    .size;
  for (const result of summary.results)
    for (const warning of listResultWarnings(result).filter(({ topic }) => topic !== 'threshold'))
      context.emitWarning(`${result.skill} on ${result.model}: ${formatResultWarning(warning)}`);
  const exitCode = getSummaryExitCode(summary) === 3 ? 3 : Number(collisions.length > 0);
  return { ...evaluation, candidates: names, collisions, requestCount, summary, exitCode };
}

/** Has only what the system prompt shows, so that no instruction or file of the skill reaches a trial. */
function createListingOnlySkill({ name, description, whenToUse, manualOnly }: Skill, parent: string): Skill {
  const fields = {
    name,
    description,
    whenToUse: whenToUse || undefined,
    'disable-model-invocation': manualOnly || undefined,
  };
  const source = `---\n${stringify(fields, { lineWidth: 0, defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' })}---\n`;
  // Toolkits and snapshots are cached by directory, so each skill needs its own.
  const directory = mkdtempSync(join(parent, 'skill-'));
  return parseSkill(source, { file: join(directory, SKILL_FILE), dir: directory, scope: 'path' }).skill;
}

/** A candidate replaces the project's skill of the same name. */
function addCandidates(suites: Suite[], candidates: Skill[]): Suite[] {
  const isReplaced = ({ name }: Skill): boolean => candidates.some((candidate) => candidate.name === name);
  return suites
    .filter(({ skill, cases }) => !isReplaced(skill) && cases.some(isShouldCase))
    .map((suite) => ({
      ...suite,
      thresholds: {},
      cases: suite.cases.filter(isShouldCase),
      alongside: removeShadowedSkills([...candidates, ...suite.alongside]).skills,
    }));
}

function listCollisions(run: Run, candidateNames: string[]): Collision[] {
  return scoreRun(run).flatMap(({ skill, model, cases }) =>
    filterCasesByMetric('fires', cases).flatMap(({ suite, testCase: { prompt, line }, trials }) => {
      const firstSkills = trials.flatMap(({ trial }) =>
        trial && !trial.unmeasured ? [trial.loaded[0]] : [],
      );
      return candidateNames.flatMap((takenBy) => {
        const count = firstSkills.filter((name) => name === takenBy).length;
        const location = { file: suite.file, line };
        return count > 0
          ? { skill, takenBy, prompt, model, trials: count, measured: firstSkills.length, ...location }
          : [];
      });
    }),
  );
}
