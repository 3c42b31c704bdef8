import type { Agent } from '../../../../runtime/agents/agent.ts';
import { type CallTranslator, isCodeCall } from '../../../../runtime/agents/calls.ts';
import type { TracedShell } from '../../../../runtime/agents/shell-trace.ts';
import type { ToolCall, ToolResult } from '../../../../runtime/models/model.ts';
import type { ToolOutput } from '../../../../runtime/tools/tool.ts';
import type { CommandMatcher } from './commands.ts';
import type { McpCall } from './mcp-tools.ts';

/** One reply of the model. */
export interface Step {
  /** Its calls in our tool names, by the model's call that they translate. */
  callsBySource: Map<ToolCall, ToolCall[]>;
  /** The agent's tools in its request. */
  toolNames: string[];
}

/** What is known of a call, besides the result that the agent sent. */
export interface OutcomeSources {
  agent: Agent;
  translator: CallTranslator;
  commandMatcher: CommandMatcher;
  mcpCalls: McpCall[];
}

/** Codex's `write_stdin` polls a running command, and its code can run any number of them. */
const startsOneShell = (source: ToolCall): boolean => !isCodeCall(source) && source.name !== 'write_stdin';

/** Pairs each call of `step` with its outcome, in the form that our own tools return. */
export function listOutcomes(
  step: Step,
  results: ToolResult[],
  sources: OutcomeSources,
): [ToolCall, ToolOutput][] {
  const { translator, commandMatcher } = sources;
  const entries = [...step.callsBySource];
  const ownShells = commandMatcher.claimShells(
    entries.map(([source, [call]]) =>
      call?.name === 'Bash' && startsOneShell(source)
        ? String(source.input.command ?? source.input.cmd ?? '')
        : '',
    ),
  );
  const lastCodeCall = [...step.callsBySource.keys()].findLast(isCodeCall);
  const resultsById = Map.groupBy(results, ({ callId }) => callId);

  return entries.flatMap(([source, calls], index) => {
    const result = resultsById.get(source.id)?.shift();
    if (!result) return [];
    const isMalformed = source.malformed || !step.toolNames.includes(source.name);
    return calls.map((call): [ToolCall, ToolOutput] => {
      if (isMalformed) return [call, { text: result.text, isError: true, malformed: true }];
      if (call.name !== 'Bash') return [call, createToolOutcome(call, result, sources)];
      const shells = isCodeCall(source)
        ? commandMatcher.claimCodeShells(source === lastCodeCall ? undefined : String(source.input.input))
        : [ownShells[index] ?? []].flat();
      // The agent rejected the command.
      if (shells.length === 0 && startsOneShell(source)) return [call, { text: result.text, isError: true }];
      if (shells.length > 0 && isCodeCall(source))
        call.input.command = translator.translatePaths(shells.map(({ script }) => script).join('\n'));
      return [call, createCommandOutcome(shells, result, sources)];
    });
  });
}

function createToolOutcome(
  { name }: ToolCall,
  result: ToolResult,
  { agent, translator, mcpCalls }: OutcomeSources,
): ToolOutput {
  const text = translator.translatePaths(result.text);
  if (!name.startsWith('mcp__')) return { text, isError: result.isError || agent.errorResult?.test(text) };
  const index = mcpCalls.findIndex((call) => call.name === name);
  return index < 0 ? { text, isError: true } : (mcpCalls.splice(index, 1)[0] as McpCall).outcome;
}

function createCommandOutcome(
  shells: TracedShell[],
  { text, isError }: ToolResult,
  { agent, translator, commandMatcher }: OutcomeSources,
): ToolOutput {
  const output = agent.outputFraming ? text.replace(agent.outputFraming, '') : text;
  // The trace has no exit code if the command replaced its shell or its EXIT trap.
  const reportedExitCode = Number(/\bexit(?:ed with)? code:? (\d+)/i.exec(text)?.[1] ?? isError);
  const effect = commandMatcher.createEffect(shells, output, reportedExitCode);
  const status = effect.exitCode === 0 ? '' : `\nExit code ${effect.exitCode}`;
  return {
    text: (translator.translatePaths(output).trimEnd() || '(no output)') + status,
    isError: effect.exitCode !== 0,
    effect,
  };
}
