export const AGENT_PROGRAM_NAMES = ['pi', 'opencode', 'claude-code', 'codex', 'gemini-cli'] as const;
/** `builtin` is skillgauge's own agent loop. */
export const AGENT_NAMES = ['builtin', ...AGENT_PROGRAM_NAMES] as const;

export type AgentProgramName = (typeof AGENT_PROGRAM_NAMES)[number];
export type AgentName = (typeof AGENT_NAMES)[number];
