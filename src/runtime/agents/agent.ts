import type { ToolCall } from '../models/model.ts';
import type { AgentProgramName } from './names.ts';

/** Satisfies the agents' checks for a key. The real key never enters the sandbox. */
export const PLACEHOLDER_KEY = 'skillgauge';
/** No agent has a profile for this model name, so each sends its generic prompt. */
export const UNKNOWN_MODEL_NAME = 'model';

export interface LaunchSettings {
  /** The gateway's origin inside the sandbox. */
  baseUrl: string;
  /** If absent, the agent uses its default model. */
  modelName?: string;
  /** Removes the bundled skills and optional tools, so that the first request fits a small context. */
  minimal: boolean;
  /** The stdio MCP servers, by name. */
  mcpServers: Record<string, { command: string; args: string[] }>;
  /** The Bash file that the model's shells must source. It is also in `BASH_ENV`. */
  shellStartupFile: string;
  prompt: string;
  /** The skill that the user invokes with `prompt`. An agent with no syntax for that ignores it. */
  skillName?: string;
  /** Continues the previous launch's conversation. */
  resume: boolean;
}

export interface Launch {
  args: string[];
  env: Record<string, string>;
  /** Contents by path, relative to the home directory. */
  files: Record<string, string>;
  stdin: string;
}

export type CallTemplate = Pick<ToolCall, 'name' | 'input'>;

export interface ShellWrapper {
  /** Captures the command in the `bash -c` script. */
  command: RegExp;
  /** Match the wrapper's own invocations, before and after the command's. */
  leading?: RegExp;
  trailing?: RegExp;
  /** Bash code that must run before the wrapper, for the trace to work. */
  prelude?: string;
}

/** All that differs between agent programs. */
export interface Agent {
  name: AgentProgramName;
  /** The executable on PATH. */
  command: string;
  packageName: string;
  /** Relative to the home directory. */
  skillsDirectory: string;
  createLaunch(settings: LaunchSettings): Launch;
  /** Our tool names, by the agent's. */
  toolNames: Record<string, string>;
  /** The agent's name for an MCP tool, if it is not `mcp__SERVER__TOOL`. */
  formatMcpToolName?(server: string, tool: string): string;
  /** The call with which a model runs `command`. `toolNames` are those of the request. */
  createCommandCall(command: string, toolNames: string[]): CallTemplate;
  /** The call with which a model loads the skill `name`, whose SKILL.md is `file`. */
  createLoadCall(name: string, file: string, toolNames: string[]): CallTemplate;
  /** The shell code that the agent puts around a model's command. */
  shellWrapper?: ShellWrapper;
  /** Matches the text that the agent adds around a command's output. */
  outputFraming?: RegExp;
  /** Matches the result of a rejected call, if the wire format has no error flag. */
  errorResult?: RegExp;
  /** Matches the output of an agent that stopped its model for repeating itself. */
  loopMessage?: RegExp;
  /** A likely cause of a failed set-up probe. */
  setupHint?: string;
}
