import { findSkill } from '../authoring/target.ts';
import type { Case } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import type { TrialId, Verdict } from '../eval/data/run.ts';
import { createChangeLister } from '../eval/report/staleness.ts';
import { scoreRun } from '../eval/score/score.ts';
import { resolveReportsDirectory } from '../eval/store/list.ts';
import { InputError } from '../runtime/errors.ts';
import { hashJson } from '../runtime/hash.ts';
import { createIndexedRunReader } from './run-index.ts';
import { listSkillRuns, narrowRun } from './skill-runs.ts';

/** The trials of one case on one model, in the latest run that has any. */
export interface CaseResult extends Pick<TrialId, 'caseId' | 'model'> {
  runId: string;
  trials: (Pick<Verdict, 'status' | 'reason'> & Pick<TrialId, 'repeat'>)[];
  /** A file of the skill or a competitor has changed since. */
  isStale: boolean;
  /** Of the checks that the trials were scored with. A case's id does not cover them. */
  checksHash: string;
}

/** How many of a skill's runs are read. */
const MAX_RUNS = 10;

export function hashChecks(testCase: Case): string {
  if (testCase.kind === 'trigger') return hashJson([testCase.instead ?? '']);
  return hashJson(testCase.expect.map(({ needsSkill, ...check }) => check));
}

/** The latest result of each case of the skill `target` on each model, newest first. */
export async function listCaseResults(
  { target }: { target: string },
  context: Pick<OperationContext, 'host' | 'emitWarning'>,
): Promise<CaseResult[]> {
  const { host } = context;
  const skill = await findSkill(target, host);
  const readRun = createIndexedRunReader(host);
  const listChanges = createChangeLister(host, resolveReportsDirectory(host));
  const results = new Map<string, CaseResult>();
  for (const { directory, label } of (await listSkillRuns(skill.file, context)).slice(0, MAX_RUNS)) {
    const run = await readRun(directory).catch((error) => {
      // The Runs view reports a corrupt run.
      if (!(error instanceof InputError) || error.code !== 'bad-run') throw error;
    });
    if (!run) continue;
    const skillRun = narrowRun(run, label);
    // A change to a suite affects only the cases whose id or `checksHash` it changes.
    const isStale = await listChanges(skillRun).then(
      (changes) => changes.some((change) => !skillRun.suites.some(({ file }) => file === change)),
      () => true,
    );
    for (const { model, cases } of scoreRun(skillRun))
      for (const { testCase, trials } of cases) {
        const finished = trials.filter(({ trial }) => trial);
        if (finished.length === 0) continue;
        results.getOrInsert(`${model}\n${testCase.id}`, {
          ...{ caseId: testCase.id, model, runId: run.id },
          trials: finished.map(({ status, reason, repeat }) => ({ status, reason, repeat })),
          isStale,
          checksHash: hashChecks(testCase),
        });
      }
  }
  return [...results.values()];
}
