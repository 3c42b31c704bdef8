import { resolve } from 'node:path';
import { type Case, isControl } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import type { Run } from '../eval/data/run.ts';
import { readReviewedRun } from '../eval/judge/reviews.ts';
import { createCaseTest } from '../eval/plan/case-filter.ts';
import { getTrialDetails, type TrialDetails } from '../eval/report/trial-details.ts';
import { type ScoredCase, type ScoredTrial, scoreRun } from '../eval/score/score.ts';
import { findRun, resolveReportsDirectory } from '../eval/store/list.ts';
import { readPrompts, type SentPrompt } from '../eval/store/prompts.ts';
import { InputError } from '../runtime/errors.ts';
import type { Host } from '../runtime/host.ts';
import { tryParseModelId } from '../runtime/models/ids.ts';
import { findProjectRoot } from '../runtime/project-root.ts';

export interface ShowInput {
  /** A run's label or directory, a part of its id, or `latest` (the default). */
  run?: string;
  /** A case's id or its first 8 or more characters, its `FILE:LINE`, or a glob of its name or prompt. */
  case?: string;
  skill?: string;
  model?: string;
  agent?: string;
  /** Counted from 1. */
  repeat?: number;
  baseline?: boolean;
  /** Adds `prompt` to the output. */
  prompt?: boolean;
  reports?: string;
}

export interface ShowOutput extends TrialDetails {
  /** How many trials satisfy the input. */
  matchCount: number;
  /** For an agent program, only its skill listing. Null if the run does not store it. */
  prompt?: SentPrompt | { listing: string } | null;
}

interface Candidate {
  scoredCase: ScoredCase;
  scoredTrial: ScoredTrial;
}

const MIN_ID_PREFIX_LENGTH = 8;
const STATUS_ORDER = ['fail', 'unmeasured', 'pass'];

/** `skillgauge show`: of the trials that satisfy `input`, the first failed one, else unmeasured, else passed. */
export async function showTrial(
  input: ShowInput,
  { host, emitWarning }: Pick<OperationContext, 'host' | 'emitWarning'>,
): Promise<ShowOutput> {
  const directory = findRun(input.run ?? 'latest', resolveReportsDirectory(host, input.reports), host.cwd);
  const run = await readReviewedRun(directory, host);
  for (const warning of run.warnings ?? []) emitWarning(warning);
  const candidates = selectTrials(run, input, host);
  const getRank = ({ scoredCase, scoredTrial }: Candidate): number =>
    scoredTrial.trial
      ? 2 * STATUS_ORDER.indexOf(scoredTrial.status) + Number(isControl(scoredCase.testCase))
      : Number.POSITIVE_INFINITY;
  const { scoredCase, scoredTrial } = candidates.reduce((best, candidate) =>
    getRank(candidate) < getRank(best) ? candidate : best,
  );
  const output = { ...getTrialDetails(run, scoredCase, scoredTrial), matchCount: candidates.length };
  if (!input.prompt) return output;
  const { key = '', listing } = scoredTrial.trial ?? {};
  const prompt = listing
    ? { listing }
    : readPrompts(directory).find(({ keys }) => keys.includes(key))?.prompt;
  return { ...output, prompt: prompt ?? null };
}

/** The first failed trial of each case on each model. */
export function listFailedTrials(run: Run): TrialDetails[] {
  return scoreRun(run).flatMap(({ cases }) =>
    cases.flatMap((scoredCase) => {
      const failedTrial = scoredCase.trials.find(({ status }) => status === 'fail');
      return failedTrial ? getTrialDetails(run, scoredCase, failedTrial) : [];
    }),
  );
}

/** Applies the filters in turn, and throws with the available values if one leaves no trial. */
function selectTrials(run: Run, input: ShowInput, host: Host): Candidate[] {
  let candidates = scoreRun(run).flatMap(({ cases }) =>
    cases.flatMap((scoredCase) =>
      scoredCase[input.baseline ? 'baseline' : 'trials'].map((scoredTrial) => ({ scoredCase, scoredTrial })),
    ),
  );
  if (candidates.length === 0)
    throw new InputError('no-trial', `${run.id} has no ${input.baseline ? 'baseline ' : ''}trial.`);

  function applyFilter(
    name: 'skill' | 'model' | 'agent' | 'case' | 'repeat',
    getValue: (candidate: Candidate) => string,
    isMatch: (candidate: Candidate) => boolean | undefined = () => false,
  ): void {
    if (input[name] === undefined) return;
    const exactMatches = candidates.filter((candidate) => getValue(candidate) === String(input[name]));
    const matches = exactMatches.length > 0 ? exactMatches : candidates.filter(isMatch);
    if (matches.length === 0) {
      const values = [...new Set(candidates.map(getValue))];
      const hint = `Available: ${values.slice(0, 10).join(' | ')}${values.length > 10 ? ' | …' : ''}`;
      throw new InputError(
        'no-trial',
        `${run.id} has no selected trial with ${name} "${input[name]}".`,
        hint,
      );
    }
    candidates = matches;
  }

  const getAgent = ({ scoredTrial }: Candidate) =>
    run.models.find(({ id }) => id === scoredTrial.model)?.agent;
  const getModelId = (candidate: Candidate): string =>
    getAgent(candidate)?.model ?? candidate.scoredTrial.model;
  const modelId = tryParseModelId(input.model ?? '')?.id;
  const matchesCase = createCaseMatcher(input.case, host);
  applyFilter(
    'skill',
    ({ scoredTrial }) => scoredTrial.skill,
    ({ scoredTrial }) => run.skills[scoredTrial.skill]?.name === input.skill,
  );
  applyFilter(
    'model',
    getModelId,
    (candidate) => getModelId(candidate) === modelId || candidate.scoredTrial.model === input.model,
  );
  applyFilter('agent', (candidate) => getAgent(candidate)?.name ?? 'builtin');
  applyFilter(
    'case',
    ({ scoredCase: { testCase } }) => testCase.name ?? testCase.prompt,
    ({ scoredCase }) => matchesCase(scoredCase.testCase, scoredCase.suite.file),
  );
  applyFilter('repeat', ({ scoredTrial }) => String(scoredTrial.repeat + 1));
  return candidates;
}

function createCaseMatcher(query: string | undefined, host: Host): (testCase: Case, file: string) => boolean {
  if (!query?.trim()) return () => false;
  const matchesGlob = createCaseTest({ cases: [query] });
  const projectRoot = findProjectRoot(host);
  const locations = [projectRoot, host.cwd].map((directory) => resolve(directory, query));
  return (testCase, file) =>
    testCase.id === query ||
    // Ids with a suffix, such as `-2`, share their prefix with another case.
    (query.length >= MIN_ID_PREFIX_LENGTH && !testCase.id.includes('-') && testCase.id.startsWith(query)) ||
    (!isControl(testCase) && locations.includes(resolve(projectRoot, `${file}:${testCase.line}`))) ||
    matchesGlob(testCase);
}
