import * as z from 'zod';
import { METRICS } from '../eval/data/case.ts';
import { hasAgentProgram } from '../eval/data/runner-id.ts';
import { validateShard } from '../eval/data/shard.ts';
import type { EvaluationOptions } from '../eval/evaluate.ts';
import { createBudget } from '../eval/plan/budget.ts';
import type { StorageOptions } from '../eval/plan/resolve.ts';
import type { Selection } from '../eval/plan/select.ts';
import { EXTENDED_REPEATS } from '../eval/stats/adaptive.ts';
import type { RunnerOptions } from '../eval/trial/runners/open.ts';
import type { Runner } from '../eval/trial/runners/runner.ts';
import { AGENT_NAMES } from '../runtime/agents/names.ts';
import { InputError } from '../runtime/errors.ts';
import type { Host } from '../runtime/host.ts';
import { type Config, readConfig } from './config.ts';
import { createModel, createModels, type ModelInput } from './model.ts';

/** The flat options of the library. The CLI's flags map to them. */
export interface RunSettings
  extends Omit<Selection, 'defaults' | 'isSelected' | 'commit'>,
    Omit<RunnerOptions, 'models' | 'judge'>,
    StorageOptions {
  /** By default those in skillgauge.yaml, else `defaultModel`. */
  models?: (ModelInput | Runner)[];
  defaultModel?: string;
  judge?: ModelInput;
  /** Instead of `repeats`: two trials of each case, and five where outcomes vary. */
  adaptive?: boolean;
  /** Stops at the first failed trial, with `exitCode` 1. */
  bail?: boolean;
  /** In US dollars. */
  maxCost?: number;
}

const SELECTION_FIELDS = [
  'only',
  'thresholds',
  'thinking',
  'checks',
  'controls',
  'baseline',
  'shard',
  'seed',
] as const;
const RUNNER_FIELDS = ['sandbox', 'protocol', 'plain', 'concurrency', 'minimalAgent'] as const;
const CONNECTION_FIELDS = ['shortcuts', 'contextLimit', 'timeoutMs', 'firstBackoffMs', 'maxTries'] as const;
const STORAGE_FIELDS = ['reports', 'label', 'reuseFrom', 'fresh', 'offline', 'store'] as const;

const countSchema = z.custom<number>(
  (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= 1000,
  'must be a whole number from 1 to 1000',
);

const isText = (value: unknown): boolean => typeof value === 'string' && value.trim() !== '';
const refSchema = z.custom(isText, 'must be a non-empty string');
const textListSchema = z.custom(
  (value) => Array.isArray(value) && value.every(isText),
  'must be a list of non-empty strings',
);

/** A program's options get no check from their types at run time. */
const settingsSchema = z
  .object({
    repeats: countSchema,
    concurrency: countSchema,
    maxCost: z.custom((value) => typeof value === 'number' && value >= 0, 'must be a number of US dollars'),
    agents: z.custom(
      (value) => Array.isArray(value) && value.every((name) => AGENT_NAMES.includes(name)),
      `must be a list of ${AGENT_NAMES.join(', ')}`,
    ),
    tags: textListSchema,
    cases: textListSchema,
    changed: refSchema,
    against: refSchema,
    only: z.enum(['trigger', 'follow'], 'must be "trigger" or "follow"'),
    thresholds: z.custom<object>(
      (value) =>
        Object.entries(Object(value)).every(
          ([metric, limit]) =>
            METRICS.some((name) => name === metric) && Number(limit) >= 0 && Number(limit) <= 1,
        ),
      `must have only ${METRICS.join(', ')}, each from 0 to 1`,
    ),
  })
  .partial();

/** Validates `settings`, applies the defaults of skillgauge.yaml, and splits the result into its groups. */
export function resolveOptions(
  settings: RunSettings,
  host: Host,
  config: Config = readConfig(host),
): EvaluationOptions {
  checkSettings(settings);
  const models = createModels(
    settings.models ?? config.models ?? (settings.defaultModel ? [settings.defaultModel] : []),
  );
  if (models.length === 0) {
    const hint = "Pass `models`, such as ['ollama/gemma3:12b'], or list them in skillgauge.yaml.";
    throw new InputError('no-model', 'No model is named.', hint);
  }
  const agents = settings.agents ?? config.agents;
  const judge = settings.judge || config.judge;
  if (settings.minimalAgent && !hasAgentProgram({ agents }))
    throw new InputError('bad-usage', 'A minimal agent needs an agent program.', 'Name one with --agent.');
  return {
    selection: {
      ...pickFields(settings, SELECTION_FIELDS),
      repeats: settings.adaptive ? EXTENDED_REPEATS : settings.repeats,
      defaults: { repeats: config.repeats, thresholds: config.thresholds },
    },
    runner: {
      ...pickFields(settings, RUNNER_FIELDS),
      ...pickFields(settings, CONNECTION_FIELDS),
      models,
      agents,
      judge: judge && createModel(judge),
      prices: { ...config.prices, ...settings.prices },
    },
    scheduler: { adaptive: settings.adaptive, bail: settings.bail, budget: createBudget(settings.maxCost) },
    storage: pickFields(settings, STORAGE_FIELDS),
  };
}

function pickFields<Name extends keyof RunSettings>(settings: RunSettings, names: readonly Name[]) {
  return Object.fromEntries(names.map((name) => [name, settings[name]])) as Pick<RunSettings, Name>;
}

function checkSettings(settings: RunSettings): void {
  const { offline, fresh, adaptive, repeats, shard, baseline } = settings;
  const issue = settingsSchema.safeParse(settings).error?.issues[0];
  if (issue) {
    const name = issue.path[0] as keyof RunSettings;
    throw new InputError('bad-usage', `${name} ${issue.message}, not ${JSON.stringify(settings[name])}.`);
  }
  if (offline && fresh)
    throw new InputError('bad-usage', 'A run cannot be both offline and fresh.', 'Omit one of them.');
  if (adaptive && (repeats || shard || baseline)) {
    const hint = 'Shards and the lift need a fixed number of repeats.';
    throw new InputError(
      'bad-usage',
      'An adaptive run cannot also set repeats, a shard or a baseline.',
      hint,
    );
  }
  if (shard) validateShard(shard);
}
