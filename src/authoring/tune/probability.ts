import type { Suite, TriggerCase } from '../../eval/data/case.ts';
import type { ModelRecord } from '../../eval/data/run.ts';
import { getGuestDirectory } from '../../eval/plan/snapshot.ts';
import { mean } from '../../eval/stats/rate.ts';
import type { Model } from '../../runtime/models/model.ts';
import { ModelError } from '../../runtime/models/model-error.ts';
import { requestSkillProbability } from '../../runtime/models/protocol/skill-probability.ts';
import { createToolkit } from '../../runtime/session.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { getScoreGroup } from './score.ts';

/** The mean probability of a correct first call on one model, with the current description and with a candidate. */
export interface ProbabilityChange {
  model: string;
  before: number;
  after: number;
}

interface ScoringOptions {
  plain: boolean;
  signal?: AbortSignal;
  emitStatus(message: string): void;
}

interface Probe {
  testCase: TriggerCase;
  alongside: Skill[];
}

/** The number of cases per group that a candidate is scored on. Each case costs a prefill of its prompt. */
const SAMPLE_SIZE = 4;

class NoProbabilitiesError extends Error {}

/** Only the `json` protocol of the built-in loop has a known call syntax, which the probability is read from. */
export const mayReportProbabilities = ({ local, protocol, agent }: ModelRecord): boolean =>
  local && protocol === 'json' && (!agent || agent.name === 'builtin');

/**
 * For each of `candidates`, its change from `current` on each of `models`. Undefined if a model reports no
 * probabilities. Models are the outer loop, since only one local model is in memory at a time.
 */
export async function scoreByProbability(
  models: Model[],
  suites: Suite[],
  current: Skill,
  candidates: Skill[],
  options: ScoringOptions,
): Promise<Map<Skill, ProbabilityChange[]> | undefined> {
  const probes = suites.flatMap(({ cases, alongside }) =>
    cases.flatMap((testCase) => (testCase.kind === 'trigger' ? { testCase, alongside } : [])),
  );
  // Sorted, so that consecutive candidates share the longest prefix in the KV cache.
  const sorted = candidates.toSorted((a, b) => (a.description < b.description ? -1 : 1));
  const changes = new Map(sorted.map((skill) => [skill, [] as ProbabilityChange[]]));
  try {
    for (const model of models) {
      const { id } = model.info;
      options.emitStatus(`Scoring the descriptions by token probabilities on ${id}`);
      // This restores the cached prefix of `current`, so a candidate is prefilled only from its first changed token.
      const currentScores = await scoreProbes(model, current, probes, { ...options, cachesPrefix: true });
      const groups = selectHardestProbes(currentScores);
      const sample = probes.filter((probe) => groups.some((group) => group.includes(probe)));
      const computeMean = (scores: Map<Probe, number>): number =>
        mean(groups.map((group) => mean(group.map((probe) => scores.get(probe) as number))));
      for (const [skill, modelChanges] of changes) {
        const scores = await scoreProbes(model, skill, sample, { ...options, cachesPrefix: false });
        modelChanges.push({ model: id, before: computeMean(currentScores), after: computeMean(scores) });
      }
    }
    return changes;
  } catch (error) {
    if (!(error instanceof NoProbabilitiesError || error instanceof ModelError)) throw error;
    options.emitStatus(`Scoring the descriptions by trials instead: ${error.message}`);
    return undefined;
  }
}

/** For each probe, the probability that the first call loads `skill` if it should, or else that it does not. */
async function scoreProbes(
  model: Model,
  skill: Skill,
  probes: Probe[],
  options: ScoringOptions & { cachesPrefix: boolean },
): Promise<Map<Probe, number>> {
  const scores = new Map<Probe, number>();
  for (const [alongside, suiteProbes] of Map.groupBy(probes, (probe) => probe.alongside)) {
    // The same order as in a trial, so that the prompt is identical.
    const skills = [skill, ...alongside].sort((a, b) => (a.name < b.name ? -1 : 1));
    const { system, specs: tools } = createToolkit(skills, getGuestDirectory);
    for (const probe of suiteProbes) {
      const { prompt, shouldFire } = probe.testCase;
      const messages = [{ role: 'user' as const, text: prompt }];
      const request = { system, tools, messages, signal: options.signal };
      const probability = await requestSkillProbability(model, request, skill.name, options);
      if (probability === undefined)
        throw new NoProbabilitiesError(`${model.info.id} reports no token probabilities`);
      scores.set(probe, shouldFire ? probability : 1 - probability);
    }
  }
  return scores;
}

/** The `SAMPLE_SIZE` lowest-scoring probes of each group: positive, negative and competitors' cases. */
function selectHardestProbes(scores: Map<Probe, number>): Probe[][] {
  const ascending = [...scores].sort(([, a], [, b]) => a - b).map(([probe]) => probe);
  return [...Map.groupBy(ascending, ({ testCase }) => getScoreGroup(testCase)).values()].map((group) =>
    group.slice(0, SAMPLE_SIZE),
  );
}
