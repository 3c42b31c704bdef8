import type { AgentSetup } from '../../../../runtime/agents/session.ts';
import { wrapWithCacheWarming } from '../../../../runtime/models/cache-warming.ts';
import type { Model, ModelRequest } from '../../../../runtime/models/model.ts';
import { ModelError } from '../../../../runtime/models/model-error.ts';
import type { ToolModel } from '../../../../runtime/models/protocol/tool-model.ts';
import { estimateTokens, serializePrompt } from '../../../../runtime/models/providers/usage.ts';
import type { Toolkit } from '../../../../runtime/session.ts';
import type { ModelRecord } from '../../../data/run.ts';
import type { PlannedTrial } from '../../../plan/plan.ts';
import type { Runner } from '../runner.ts';
import { runAgentTrial } from './conversation.ts';

/** A case with a smaller share of an oversized first request is not the cause of its size. */
const MAX_CASE_FRACTION = 0.1;

/** Runs trials in an installed agent program, whose requests `toolModel` answers. */
export function createAgentRunner(
  setup: AgentSetup,
  toolModel: ToolModel,
  record: ModelRecord,
  concurrency: number,
): Runner {
  const model = toolModel.info.local ? toolModel : wrapWithCacheWarming(toolModel);
  const overflowErrors = new WeakMap<Toolkit, ModelError>();

  /** Gives both sizes. If the agent's own prompt is the cause, later trials fail with the same error, without a launch. */
  function explainOverflow(
    error: ModelError,
    request: ModelRequest,
    { testCase, toolkit, skill }: PlannedTrial,
  ): ModelError {
    const { contextLength } = toolModel.info;
    const tokenCount = estimateTokens(serializePrompt(request));
    const sizes =
      contextLength && tokenCount > contextLength
        ? `it has about ${tokenCount} tokens, and the context has ${contextLength}`
        : `it has about ${tokenCount} tokens (${error.message})`;
    const fix = `${setup.minimal ? '' : 'pass --minimal-agent, or '}use a larger context`;
    const explained = new ModelError(
      error.kind,
      `the first request of ${setup.program.agent.name} exceeds the model's context: ${sizes}; ${fix}`,
    );
    const caseTokenCount = estimateTokens(testCase.prompt + (testCase.kind === 'follow' ? skill.body : ''));
    const isAgentCause =
      caseTokenCount < MAX_CASE_FRACTION * tokenCount ||
      tokenCount - caseTokenCount > (contextLength ?? tokenCount);
    return isAgentCause ? overflowErrors.getOrInsert(toolkit, explained) : explained;
  }

  return {
    record,
    concurrency,
    confirmsLoads: true,
    async runTrial(trial, context) {
      const overflowError = overflowErrors.get(trial.toolkit);
      if (overflowError) throw overflowError;
      let requestCount = 0;
      const complete: Model['complete'] = (request) => {
        const isFirst = requestCount++ === 0;
        // With `prefixMessageCount`, the embedded engine caches the agent's system prompt on disk.
        return model.complete({ ...request, prefixMessageCount: 0, noExamples: true }).catch((error) => {
          const isOverflow =
            error instanceof ModelError && ['too-long', 'truncated-prompt'].includes(error.kind);
          throw isFirst && isOverflow && !error.usage ? explainOverflow(error, request, trial) : error;
        });
      };
      return runAgentTrial(setup, { complete }, trial, context);
    },
  };
}
