import type { OperationContext } from '../eval/data/context.ts';
import { checkClaudeCode } from '../eval/trial/runners/login/program.ts';
import { createLoginRunner } from '../eval/trial/runners/login/runner.ts';
import { InputError } from '../runtime/errors.ts';
import { readConfig } from './config.ts';
import type { EvalInput } from './evaluate.ts';

const CLAUDE_MODEL_NAME = /^(claude-[\w.-]+|sonnet|opus|haiku|fable)(\[1m\])?$/;

/** Returns `input` with each model replaced by a runner that uses the login of the user's Claude Code. */
export async function applyLogin(
  { needsLogin, ...input }: EvalInput & { needsLogin: boolean },
  { host }: OperationContext,
): Promise<EvalInput> {
  const config = readConfig(host);
  const { agents = config.agents, models = config.models ?? [], only, concurrency, timeoutMs } = input;
  if (only !== 'trigger' || !agents?.length || agents.some((name) => name !== 'claude-code')) {
    const hint = 'Other agents, and follow cases, need tools with which a model could read the login.';
    throw new InputError('bad-usage', '--use-login requires --agent claude-code --only trigger.', hint);
  }
  const modelNames = [...new Set(models.map((model) => String(model).replace(/^anthropic\//, '')))];
  const invalidName = modelNames.find((name) => !CLAUDE_MODEL_NAME.test(name));
  if (modelNames.length === 0 || invalidName !== undefined) {
    const message = `--use-login requires a Claude model${invalidName ? `, not "${invalidName}"` : ''}.`;
    throw new InputError('bad-model', message, 'Name one with -m, such as -m sonnet.');
  }
  const version = await checkClaudeCode(host, needsLogin);
  const runners = modelNames.map((modelName) =>
    createLoginRunner({ modelName, version, concurrency, timeoutMs }, host),
  );
  // Each runner has its agent, and an empty list overrides that of skillgauge.yaml.
  return { ...input, models: runners, agents: [] };
}
