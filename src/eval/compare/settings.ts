import { formatStoredTerm } from '../data/number-format.ts';
import { createCaseLookup, type ModelRecord, type Run, type SuiteRecord } from '../data/run.ts';
import { getTrialSettings } from '../plan/key.ts';
import { listJudgedStatements } from '../score/statements.ts';

// Each function compares every recorded field that it does not exclude, so a new setting is listed automatically. Each
// varies one argument of `getTrialSettings`, so a difference is listed once, at its source.

type Settings = Record<string, unknown>;

const DISPLAY_NAMES: Record<string, string> = {
  maxSteps: 'max_steps',
  help: 'prompt scaffolding',
  contextLength: 'context',
  'judge.id': 'judge',
  'judge.key': "judge's weights, endpoint or prompt",
};

const NON_SETTING_FIELDS = new Set([
  ...['format', 'id', 'commit', 'startedAt', 'warnings', 'tunedOn', 'untested', 'extendedCases'],
  ...['models', 'skills', 'descriptions', 'suites', 'trials', 'judgeAgreement'],
]);

export function listRunChanges(before: Run, after: Run): string[] {
  const getSettings = (run: Run): Settings => {
    return {
      ...Object.fromEntries(Object.entries(run).filter(([key]) => !NON_SETTING_FIELDS.has(key))),
      ...(after.models[0] && getTrialSettings(run, {}, after.models[0])),
      adaptive: run.adaptive ?? false,
      offline: run.offline ?? false,
      'verdicts that the user overruled or decided': countReplacedVerdicts(run),
      judge: { id: run.judge?.id, key: before.judge?.id === after.judge?.id ? run.judge?.key : undefined },
    };
  };
  return listDifferences(getSettings(before), getSettings(after));
}

function countReplacedVerdicts(run: Run): number {
  const getCase = createCaseLookup(run.suites);
  return run.trials
    .flatMap((trial) => (trial.reviews ? listJudgedStatements(trial, getCase(trial), run) : []))
    .filter(({ review }) => review && review.effect !== 'confirmed').length;
}

export function listModelChanges(before: Run, beforeId: string, after: Run, afterId: string): string[] {
  const getSettings = (run: Run, id: string): Settings => {
    const model = run.models.find((record) => record.id === id) as ModelRecord;
    const answeredBy = new Set(
      run.trials.flatMap((trial) =>
        trial.model === id && !trial.unmeasured ? (trial.answeredBy ?? id) : [],
      ),
    );
    const isRerouted = answeredBy.values().some((name) => name !== id);
    return {
      ...model,
      ...getTrialSettings(after, {}, model),
      id: undefined,
      help: model.help.map(formatStoredTerm),
      shortcuts: model.shortcuts ?? true,
      'answered by': isRerouted ? [...answeredBy].sort() : 'the requested model',
    };
  };
  const differences = listDifferences(getSettings(before, beforeId), getSettings(after, afterId));
  return beforeId === afterId
    ? differences.map((note) => `${afterId}: ${note}`)
    : [`model ${beforeId} → ${afterId}`, ...differences.map((note) => `${beforeId} → ${afterId}: ${note}`)];
}

export function listSuiteChanges(
  before: Run,
  beforeSuite: SuiteRecord,
  after: Run,
  afterSuite: SuiteRecord,
): string[] {
  const getSettings = ({ adaptive }: Run, suite: SuiteRecord): Settings => {
    const { skill, cases, alongside, ...rest } = suite;
    return {
      ...rest,
      ...(after.models[0] && getTrialSettings(after, suite, after.models[0])),
      sourceHash: undefined,
      repeats: adaptive ? 'adaptive' : suite.repeats,
    };
  };
  return listDifferences(getSettings(before, beforeSuite), getSettings(after, afterSuite));
}

function listDifferences(before: Settings, after: Settings): string[] {
  const [earlier, later] = [new Map(flattenSettings(before)), new Map(flattenSettings(after))];
  return [...new Set([...earlier.keys(), ...later.keys()])]
    .filter((key) => earlier.get(key) !== later.get(key))
    .map((key) => `${DISPLAY_NAMES[key] ?? key} ${earlier.get(key) ?? 'none'} → ${later.get(key) ?? 'none'}`);
}

/** Returns each defined value as text, under its dotted path. */
function flattenSettings(settings: object, prefix = ''): [string, string][] {
  return Object.entries(settings).flatMap(([key, value]): [string, string][] => {
    if (value === undefined || value === null) return [];
    if (Array.isArray(value)) return value.length > 0 ? [[prefix + key, JSON.stringify(value)]] : [];
    return typeof value === 'object'
      ? flattenSettings(value, `${prefix}${key}.`)
      : [[prefix + key, String(value)]];
  });
}
