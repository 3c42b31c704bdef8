import type { ToolCall } from '../models/model.ts';
import { isRecord } from '../record.ts';
import type { Agent } from './agent.ts';
import { AGENT_HOME } from './session.ts';

/** Codex's tool whose input is JavaScript that calls its other tools. */
const CODE_TOOL = 'exec';

/** Whether `call` runs Codex's code or waits for it. It can then run any number of commands. */
export const isCodeCall = ({ name }: ToolCall): boolean => name === CODE_TOOL || name === 'wait';

/** Our argument names, by the agents'. */
const ARGUMENT_NAMES = new Map(
  Object.entries({
    name: ['skill'],
    command: ['cmd', 'chars', 'input'],
    path: ['file_path', 'filePath', 'dir_path'],
    offset: ['start_line'],
    limit: ['end_line'],
    old_string: ['oldString', 'oldText'],
    new_string: ['newString', 'newText'],
    replace_all: ['replaceAll', 'allow_multiple'],
    glob: ['include', 'include_pattern'],
  }).flatMap(([name, aliases]) => aliases.map((alias) => [alias, name])),
);
const PATCH_SECTION =
  /^\*\*\* (Add|Update|Delete) File: (.+)\n((?:(?!\*\*\* (?:\w+ File|End Patch)).*\n)*)/gm;

/** Converts between an agent's tools and paths and ours. */
export interface CallTranslator {
  /** Our name for the agent's tool `name`, or else `name`. */
  translateName(name: string): string;
  /** A patch becomes one call for each file, and a list of edits one for each edit. */
  translateCall(call: ToolCall): ToolCall[];
  /** Replaces the agent's links to skills with the skills' guest directories. */
  translatePaths(text: string): string;
}

export function createCallTranslator(
  agent: Agent,
  mcpTools: { server: string; name: string }[],
): CallTranslator {
  const mcpNames = mcpTools.map(({ server, name }) => {
    const fullName = `mcp__${server}__${name}`;
    return [agent.formatMcpToolName?.(server, name) ?? fullName, fullName] as const;
  });
  // Some agents replace the hyphens in an MCP tool's name.
  const mcpNamesByAlias = new Map(mcpNames.map(([alias, name]) => [alias.replaceAll('-', '_'), name]));
  const links = new RegExp(`(?:${AGENT_HOME}|/tmp|~)/${RegExp.escape(agent.skillsDirectory)}(?![\\w-])`, 'g');
  const translatePaths = (text: string): string => text.replace(links, '/skills');
  const isStandardTool = (name: string): boolean => Object.hasOwn(agent.toolNames, name);
  const translateName = (name: string): string =>
    (isStandardTool(name) ? agent.toolNames[name] : mcpNamesByAlias.get(name.replaceAll('-', '_'))) ?? name;

  function translateInput(input: ToolCall['input']): ToolCall['input'] {
    const entries = Object.entries(input).map(([alias, value]) => {
      const name = ARGUMENT_NAMES.get(alias) ?? alias;
      // Claude Code accepts a skill's name with a leading slash.
      if (alias === 'skill' && typeof value === 'string') return [name, value.replace(/^\//, '')];
      const isPath = ['path', 'command'].includes(name) && typeof value === 'string';
      return [name, isPath ? translatePaths(value) : value];
    });
    return Object.fromEntries(entries);
  }

  function listCalls(call: ToolCall): Pick<ToolCall, 'name' | 'input'>[] {
    const patchCalls = listPatchCalls(call);
    if (
      patchCalls.length > 0 &&
      !(call.name === CODE_TOOL && /\bexec_command\b/.test(String(call.input.input)))
    )
      return patchCalls;
    const name = translateName(call.name);
    if (!isStandardTool(call.name)) return [{ name, input: call.input }];
    const { edits, ...input } = call.input;
    const inputs = Array.isArray(edits) && edits.length > 0 ? edits.filter(isRecord) : [];
    const calls = (inputs.length > 0 ? inputs : [{}]).map((edit) => ({
      name,
      input: { ...(name === 'Bash' && { command: '' }), ...translateInput({ ...input, ...edit }) },
    }));
    return [...patchCalls, ...calls];
  }

  return {
    translateName,
    translatePaths,
    translateCall: (call) =>
      listCalls(call).map((part, index) => ({
        ...call,
        ...part,
        id: index ? `${call.id}_${index}` : call.id,
      })),
  };
}

/** Parses the `apply_patch` format, in that tool's input, in a shell command of that name, or in code. */
function listPatchCalls({ name, input }: ToolCall): Pick<ToolCall, 'name' | 'input'>[] {
  const text = String(input.patchText ?? input.input ?? input.cmd);
  if (name !== 'apply_patch' && !(name === CODE_TOOL ? /\.apply_patch\(/ : /^\s*apply_patch\b/).test(text))
    return [];
  const patch =
    name === CODE_TOOL ? text.replace(/\\([n"'`\\])/g, (_, code) => (code === 'n' ? '\n' : code)) : text;
  return [...patch.matchAll(PATCH_SECTION)].map(([, action, path, body = '']) => {
    const joinLines = (prefix: RegExp): string =>
      body
        .split('\n')
        .flatMap((line) => (prefix.test(line) ? line.slice(1) : []))
        .join('\n');
    return action === 'Add'
      ? { name: 'Write', input: { path, content: `${joinLines(/^\+/)}\n` } }
      : { name: 'Edit', input: { path, old_string: joinLines(/^[- ]/), new_string: joinLines(/^[+ ]/) } };
  });
}
