import type { AgentProgramName } from '../../../../runtime/agents/names.ts';
import { chooseAgentSandbox } from '../../../../runtime/agents/program.ts';
import { InputError } from '../../../../runtime/errors.ts';
import { estimateTokens, serializePrompt } from '../../../../runtime/models/providers/usage.ts';
import type { SandboxChoice } from '../../../../runtime/sandbox/choose.ts';
import type { OperationContext } from '../../../data/context.ts';
import type { AgentRecord } from '../../../data/runner-id.ts';
import type { PrefixMeasurer } from '../../../plan/dry-run.ts';
import type { ResolvedSuites } from '../../../plan/resolve.ts';
import { explainError } from '../../attribution.ts';
import { createMountPool } from '../../mount-pool.ts';
import { captureFirstRequest } from './session.ts';
import { loadAgentSetup } from './setup.ts';

/** For `--dry-run`: launches an agent once, and estimates the tokens of its first request. */
export async function createPrefixMeasurer(
  { getSnapshot }: ResolvedSuites,
  choice: SandboxChoice,
  context: OperationContext,
): Promise<PrefixMeasurer> {
  const { host, signal, emitWarning } = context;
  const sandbox = await chooseAgentSandbox(choice, host);
  return async ({ name, minimal, model }: AgentRecord, skills) => {
    const setup = await loadAgentSetup({ name: name as AgentProgramName, minimal }, model, sandbox, context);
    using mountPool = createMountPool(getSnapshot, emitWarning);
    const { request } = await captureFirstRequest(setup, skills, {
      host,
      sandbox,
      signal,
      getSnapshot,
      mountPool,
    }).catch((error) => {
      throw new InputError(
        'agent-failed',
        `Cannot capture the first request of ${name}: ${explainError(error)}`,
      );
    });
    return estimateTokens(serializePrompt(request));
  };
}
