import type { McpTool } from '../../../../runtime/agents/mcp-server.ts';
import type { ToolCall } from '../../../../runtime/models/model.ts';
import { ModelError } from '../../../../runtime/models/model-error.ts';
import { answerMockCall, formatMcpToolName } from '../../../../runtime/tools/mock.ts';
import type { ToolOutput } from '../../../../runtime/tools/tool.ts';
import type { Case } from '../../../data/case.ts';

/** A call that reached the MCP server. `name` is `mcp__SERVER__TOOL`. */
export interface McpCall extends Pick<ToolCall, 'name' | 'input'> {
  outcome: ToolOutput;
}

export interface McpMocks {
  tools: McpTool[];
  /** The transcript removes the calls that it records. */
  calls: McpCall[];
  /** Set once a call makes the trial unmeasured. */
  error?: unknown;
}

/** Throws a `ModelError` if `testCase` has a mock tool that an MCP server cannot provide. */
export function createMcpMocks(testCase: Case): McpMocks {
  const callCounts = new Map<string, number>();
  const mocks: McpMocks = { tools: [], calls: [] };
  for (const tool of (testCase.kind === 'follow' && testCase.tools) || []) {
    const { server, name, description, parameters } = tool;
    if (!server)
      throw new ModelError('rejected', `an agent program cannot use a mock of ${name}; pass --agent builtin`);
    const run: McpTool['run'] = async (input) => {
      const outcome = await answerMockCall(tool, input, callCounts).catch((error) => {
        mocks.error ??= error;
        return { text: 'The call failed.', isError: true };
      });
      mocks.calls.push({ name, input, outcome });
      return outcome;
    };
    mocks.tools.push({
      server,
      name: name.slice(formatMcpToolName(server, '').length),
      description,
      parameters,
      run,
    });
  }
  return mocks;
}
