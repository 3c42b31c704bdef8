import type { LintOptions } from '../authoring/lint/lint.ts';
import { type Finding, type Level, validateRuleLevels } from '../authoring/lint/rules.ts';
import { type FixOptions, type LintReport, lintTargets } from '../authoring/lint/targets.ts';
import type { OperationContext } from '../eval/data/context.ts';
import type { Host } from '../runtime/host.ts';
import { findConfigFile } from '../runtime/project-root.ts';
import { type HostOptions, hostOf } from './host.ts';

interface LintInput
  extends Pick<LintOptions, 'rules' | 'agents' | 'contextTokens'>,
    Omit<FixOptions, 'signal'> {
  /** Skill names, SKILL.md files, or directories with skills at any depth. The default is the working directory. */
  targets?: string[];
  /** Exit with 1 on a warning too. */
  strict?: boolean;
}

export type LintCallOptions = LintInput & HostOptions & Pick<FixOptions, 'signal'>;

export interface LintResult extends LintReport {
  /** `findings`, as `--json` prints them. */
  diagnostics: (Omit<Finding, 'repair'> & { fixable: boolean })[];
  exitCode: 0 | 1;
}

/** The library form of `skillgauge lint`. `rules` override those in skillgauge.yaml. */
export async function lint(options: LintCallOptions = {}): Promise<LintResult> {
  return runLint(options, { host: hostOf(options), signal: options.signal });
}

/** It takes only part of a context, so that linting loads no model code. */
export async function runLint(
  input: LintInput,
  { host, signal }: Pick<OperationContext, 'host' | 'signal'>,
): Promise<LintResult> {
  const rules = { ...(await readRuleLevels(host)), ...validateRuleLevels(input.rules ?? {}) };
  const report = await lintTargets(input.targets ?? [], host, { ...input, rules, signal });
  const diagnostics = report.findings.map(({ repair, ...finding }) => ({
    ...finding,
    fixable: Boolean(repair),
  }));
  const hasFailed = diagnostics.some(
    ({ severity }) => severity === 'error' || (input.strict && severity === 'warning'),
  );
  return { ...report, diagnostics, exitCode: hasFailed ? 1 : 0 };
}

/** `lint.rules` of the project's skillgauge.yaml. The config parser is loaded only if that file exists. */
export async function readRuleLevels(host: Host): Promise<Record<string, Level>> {
  if (!findConfigFile(host.cwd)) return {};
  const { file, lint } = (await import('./config.ts')).readConfig(host);
  return validateRuleLevels(lint.rules, (name) => `${file}:${lint.lines[name]}: `);
}
