import type { Case, Thresholds } from '../eval/data/case.ts';
import type { Prices } from '../eval/plan/prices.ts';
import { validateDocument } from '../eval/suite/document.ts';
import { parseYaml } from '../eval/suite/syntax.ts';
import type { AgentName } from '../runtime/agents/names.ts';
import { InputError } from '../runtime/errors.ts';
import type { Host } from '../runtime/host.ts';
import { findConfigFile } from '../runtime/project-root.ts';
import { readText } from '../runtime/text-file.ts';
import { configSchema } from './config-schema.ts';

export type RuleLevel = 'off' | 'info' | 'warning' | 'error';

/** A project's defaults. A suite overrides them, and a flag overrides both. */
export interface Config {
  /** Absent if the project has none. */
  file?: string;
  models?: string[];
  agents?: AgentName[];
  judge?: string;
  only?: Case['kind'];
  requireSuites?: boolean;
  repeats?: number;
  thresholds: Thresholds;
  prices: Prices;
  /** `lines` has each rule's line in `file`: only the linter can tell that a name is unknown. */
  lint: { rules: Record<string, RuleLevel>; lines: Record<string, number> };
}

export const NO_CONFIG: Config = { thresholds: {}, prices: {}, lint: { rules: {}, lines: {} } };

/** A project's file is untrusted, so it cannot redirect a key or disable the sandbox. */
const FORBIDDEN_KEY = /url|host|endpoint|key|token|sandbox/i;

/** The defaults in skillgauge.yaml: the one in the working directory, else the nearest above it in its repository. */
export function readConfig({ cwd }: Pick<Host, 'cwd'>): Config {
  const file = findConfigFile(cwd);
  if (!file) return NO_CONFIG;
  try {
    return parseConfig(file);
  } catch (error) {
    throw error instanceof InputError ? new InputError('bad-config', error.message, error.hint) : error;
  }
}

function parseConfig(file: string): Config {
  const document = parseYaml(file, readText(file));
  const value = document.value ?? {};
  const forbiddenKey = Object.keys(value).find((key) => FORBIDDEN_KEY.test(key));
  if (forbiddenKey) {
    throw new InputError(
      'bad-config',
      `${file}:${document.getLine([forbiddenKey])}: "${forbiddenKey}" cannot be set in a project's file.`,
      'Keys and URLs come from the environment, and the sandbox from --sandbox.',
    );
  }
  const { models, agents, judge, only, require_suites, repeats, thresholds, prices, lint } = validateDocument(
    configSchema,
    {
      ...document,
      value,
    },
  );
  const rules = lint?.rules ?? {};
  const { false_fires: falseFires, ...others } = thresholds ?? {};
  return {
    file,
    models: models?.length ? models : undefined,
    agents: agents?.length ? agents : undefined,
    judge,
    only,
    requireSuites: require_suites,
    repeats,
    thresholds: falseFires === undefined ? others : { ...others, falseFires },
    prices: Object.fromEntries(
      Object.entries(prices ?? {}).map(([id, { input, output, cache_read, cache_write }]) => [
        id,
        { input, output, cacheRead: cache_read, cacheWrite: cache_write },
      ]),
    ),
    lint: {
      rules,
      lines: Object.fromEntries(
        Object.keys(rules).map((id) => [id, document.getLine(['lint', 'rules', id])]),
      ),
    },
  };
}
